"""LoRA on the decision records, with PEFT: teaches a small language model to give the verdict that proved right."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from logwitness.domain.evidence import Model
from logwitness.errors import InputError, UnavailableError
from logwitness.execution.models import pinned
from logwitness.swarm.records import Record

MODELS = {"phi3": "microsoft/Phi-3-mini-4k-instruct", "qwen3b": "Qwen/Qwen2.5-3B-Instruct"}
_ANSWERS = {True: " yes", False: " no"}
_BATCH, _LEARNING_RATE, _RANK = 4, 5e-4, 8


class Tuned(Model):
    """The loss of the right verdict on the held-out cases, before and after."""

    model: str
    four_bit: bool
    steps: int
    loss_before: float
    loss_after: float


def finetune(
    name: str,
    training: Sequence[Record],
    held_out: Sequence[Record],
    output: Path,
    steps: int,
    seed: int,
    progress: Callable[[str, int, int], None],
) -> Tuned:
    """Write a PEFT adapter to `output`. The base is loaded in 4 bits where CUDA and bitsandbytes are there."""
    import torch
    from peft import LoraConfig, get_peft_model

    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--output {output}: {error.strerror}") from error
    torch.manual_seed(seed)
    name, four_bit = MODELS.get(name, name), bool(torch.cuda.is_available() and find_spec("bitsandbytes"))
    tokenizer, base = _load(name, four_bit)
    model = get_peft_model(
        base, LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM")
    )

    def loss(record: Record) -> Any:
        prompt = tokenizer(_prompt(record), return_tensors="pt").to(model.device)
        answer = tokenizer(_ANSWERS[record.attack], add_special_tokens=False)["input_ids"][-1]
        logits = model(**prompt, logits_to_keep=1).logits[0, -1:].float()
        return torch.nn.functional.cross_entropy(logits, torch.tensor([answer], device=logits.device))

    def held_out_loss() -> float:
        with torch.no_grad():
            return round(fmean(loss(record).item() for record in held_out), 3)

    before, random = held_out_loss(), Random(seed)
    optimiser = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], _LEARNING_RATE)
    for step in range(steps):
        for record in random.choices(training, k=_BATCH):
            (loss(record) / _BATCH).backward()
        optimiser.step()
        optimiser.zero_grad()
        progress("Fine-tuning", step + 1, steps)
    model.save_pretrained(output)
    return Tuned(model=name, four_bit=four_bit, steps=steps, loss_before=before, loss_after=held_out_loss())


def _prompt(record: Record) -> str:
    facts = record.dossier.model_dump(exclude={"subject"}, exclude_defaults=True)
    said = ", ".join(f"{key} {round(value, 1) if isinstance(value, float) else value}" for key, value in facts.items())
    return files("logwitness").joinpath("prompts/verdict.md").read_text(encoding="utf-8").strip().format(facts=said)


def _load(name: str, four_bit: bool) -> tuple[Any, Any]:
    import torch
    from peft import prepare_model_for_kbit_training
    from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig
    from transformers.utils import logging

    logging.disable_progress_bar()
    name, revision = pinned(name)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
        if not four_bit:
            model = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=torch.float32)
            return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")
        bits = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.bfloat16)
        model = AutoModelForCausalLM.from_pretrained(
            name, revision=revision, quantization_config=bits, device_map="auto"
        )
        return tokenizer, prepare_model_for_kbit_training(model)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"the model {name} cannot be loaded: {str(error).splitlines()[0]}") from error
