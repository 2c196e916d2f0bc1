"""Labelled messages, grouped by template and split so that no template is on both sides."""

import hashlib
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from logwitness.execution.classifier.manifest import LABELS, Label
from logwitness.execution.classifier.text import normalise

# One template in this many is held out, to calibrate and score on.
HOLD_OUT_EVERY = 10


@dataclass(frozen=True)
class Example:
    """A message and its class."""

    text: str
    label: Label


# Messages that come from one logging statement.
Template = Sequence[Example]


def split(
    templates: Iterable[Template], seed: int, kept: Iterable[Template] = ()
) -> tuple[list[Template], list[Template]]:
    """The templates to train on and those held out, with each class shared out alike. `kept` are never held out.

    Two templates can read the same once normalised, so held-out examples that training also sees are dropped.
    """
    shuffled = list(templates)
    random.Random(seed).shuffle(shuffled)
    training: list[Template] = []
    held: list[Template] = []
    for label in LABELS:
        members = [template for template in shuffled if template[0].label == label]
        count = max(len(members) // HOLD_OUT_EVERY, len(members) > 1)
        held += members[:count]
        training += members[count:]
    training += kept
    seen = {normalise(example.text) for template in training for example in template}
    unseen = ([example for example in template if normalise(example.text) not in seen] for template in held)
    return training, [template for template in unseen if template]


def fingerprint(templates: Iterable[Template]) -> str:
    """A digest of the examples as the model reads them. It tells whether an adapter is of the present data."""
    lines = (f"{example.label} {normalise(example.text)}\n" for template in templates for example in template)
    return hashlib.sha256("".join(lines).encode()).hexdigest()
