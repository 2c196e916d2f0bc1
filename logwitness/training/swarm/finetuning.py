"""LoRA on the decision records, with PEFT: teaches a small language model to give the verdict that proved right."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from logwitness.domain.evidence import Model
from logwitness.errors import InputError
from logwitness.swarm.adapter import answer_token, has_four_bits, load_base, next_logits
from logwitness.swarm.records import Record

MODELS = {"phi3": "microsoft/Phi-3-mini-4k-instruct", "qwen3b": "Qwen/Qwen2.5-3B-Instruct"}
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
    name, four_bit = MODELS.get(name, name), has_four_bits()
    tokenizer, base = load_base(name, four_bit)
    model = get_peft_model(
        base, LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM")
    )

    def loss(record: Record) -> Any:
        logits, answer = next_logits(tokenizer, model, record.dossier), answer_token(tokenizer, record.attack)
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
    # The revision is part of the name, so that a juror loads the same base.
    model.peft_config["default"].base_model_name_or_path = str(Path(name).resolve()) if Path(name).is_dir() else name
    model.save_pretrained(output)
    return Tuned(model=name, four_bit=four_bit, steps=steps, loss_before=before, loss_after=held_out_loss())
