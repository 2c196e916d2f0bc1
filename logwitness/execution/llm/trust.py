"""Whether a model is `capable`, and may overrule the ranker, or `small`. The rule's figures are in models.toml."""

import re

from logwitness.config import Settings
from logwitness.errors import InputError
from logwitness.execution.models import Trust, models

_SIZE = r"(?i)(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([mbt])(?![a-z\d])"
_UNITS = {"m": 10**6, "b": 10**9, "t": 10**12}


def parameters_in(name: str) -> int | None:
    """The size that a name such as `qwen3:32b` or `Mixtral-8x7B` gives. Some end in a context length, as in `-1M`."""
    sizes = [int(times or 1) * float(size) * _UNITS[unit.lower()] for times, size, unit in re.findall(_SIZE, name)]
    return int(largest) if (largest := max(sizes, default=0)) >= 10**7 else None


def is_capable(
    tier: str, model: str, settings: Settings, parameters: int | None = None, otherwise: Trust = "small"
) -> bool:
    """By the user's word, the model's size, its family, and last `otherwise`."""
    chosen = overrides(settings)
    for name in (tier, model, tier.partition(":")[0], ""):
        if name.lower() in chosen:
            return chosen[name.lower()] == "capable"
    if size := parameters or parameters_in(model):
        return size >= models().capable_from_billions * 10**9
    families = (family.trust for family in models().families if re.search(family.pattern, model.lower()))
    return next(families, otherwise) == "capable"


def overrides(settings: Settings) -> dict[str, str]:
    """LOGWITNESS_TRUST by name. A bare `small` or `capable` is under the empty name."""
    chosen = {}
    for part in filter(str.strip, (settings.trust or "").lower().split(",")):
        name, _, trust = part.rpartition("=")
        if trust.strip() not in ("small", "capable"):
            raise InputError(f"LOGWITNESS_TRUST takes small, capable or a list such as qwen14=capable, not {part!r}")
        chosen[name.strip()] = trust.strip()
    return chosen
