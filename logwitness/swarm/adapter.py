"""A language model with the LoRA adapter of `swarm finetune`, as a juror. It is asked just as it was trained."""

import json
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from logwitness.domain.dossier import Dossier
from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.execution.models import pinned
from logwitness.swarm.messages import Role

# The role that votes by the adapter. It has one agent, so the model is loaded once, and it cannot carry a motion alone.
READER: Role = "healer"
_ANSWERS = {True: " yes", False: " no"}


class Adapter:
    """Loading takes seconds, or minutes for a large model."""

    def __init__(self, folder: Path) -> None:
        from peft import PeftModel

        self._name = folder.name
        self._tokenizer, base = load_base(base_of(folder), has_four_bits())
        self._model = PeftModel.from_pretrained(base, folder).eval()

    def vote(self, dossier: Dossier) -> tuple[bool, str]:
        """Whether to contain, and why."""
        import torch

        with torch.no_grad():
            logits = next_logits(self._tokenizer, self._model, dossier)[0]
        yes, no = (logits[answer_token(self._tokenizer, answer)] for answer in (True, False))
        chance = torch.sigmoid(yes - no).item()
        return chance > 0.5, f"the adapter {self._name} gives an attack a probability of {chance:.2f}"


def base_of(folder: Path) -> str:
    """The name of the model that the adapter in this folder was trained on."""
    try:
        name = json.loads((folder / "adapter_config.json").read_bytes())["base_model_name_or_path"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"LOGWITNESS_JURY_ADAPTER: {folder} holds no adapter; swarm finetune makes one") from error
    if not (find_spec("torch") and find_spec("peft")):
        raise missing_extra("learn", "LOGWITNESS_JURY_ADAPTER")
    return str(name)


def has_four_bits() -> bool:
    """Whether a model can be loaded in 4 bits here."""
    import torch

    return bool(torch.cuda.is_available() and find_spec("bitsandbytes"))


def next_logits(tokenizer: Any, model: Any, dossier: Dossier) -> Any:
    """One row: the model's scores for the first token of its verdict."""
    prompt = tokenizer(_prompt(dossier), return_tensors="pt").to(model.device)
    return model(**prompt, logits_to_keep=1).logits[0, -1:].float()


def answer_token(tokenizer: Any, contain: bool) -> int:
    """The token that stands for a verdict."""
    return int(tokenizer(_ANSWERS[contain], add_special_tokens=False)["input_ids"][-1])


def _prompt(dossier: Dossier) -> str:
    facts = dossier.model_dump(exclude={"subject"}, exclude_defaults=True)
    said = ", ".join(f"{key} {round(value, 1) if isinstance(value, float) else value}" for key, value in facts.items())
    return files("logwitness").joinpath("prompts/verdict.md").read_text(encoding="utf-8").strip().format(facts=said)


def load_base(name: str, four_bit: bool) -> tuple[Any, Any]:
    """The tokenizer and the model that an adapter sits on."""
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
