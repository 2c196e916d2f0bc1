"""The project's own training data: `messages/CLASS.txt` and the catalogue, dressed as programs log them."""

from collections.abc import Iterable
from pathlib import Path
from random import Random

from logwitness.execution.classifier.manifest import LABELS, Label
from logwitness.sources.catalogue import load_catalogue
from logwitness.training.examples import Example, Template
from logwitness.training.slots import fill

MESSAGES = Path(__file__).parent / "messages"
_VARIANTS = 6
# A shorter phrase means something only in the one program that its entry is kept for.
_SHORTEST_PHRASE = 14
# Programs wrap the telling words in their own. This share of variants is wrapped, and the same share loses a word,
# so that the model leans on neither a position nor a single keyword.
_DISTURBED = 0.3
_ANY_WRAPPERS = (
    "[{svc}] @",
    "{svc}: @",
    "[{svc}-worker-{n}] @",
    "@ request_id={id}",
    "@ service={svc} {key}={n}",
    "@ (host {host})",
    "@ trace_id={hex} path={route}",
    "[instance: {id}] @",
    "job {n}: @",
)
_FAULT_WRAPPERS = (
    "Error: @",
    "FATAL: @",
    "warning: @",
    "request failed: @",
    "failed to process {table} {n}: @",
    'could not update {table} error="@"',
    "Failed to start {svc}: @",
    "Unhandled exception: @",
    "Traceback (most recent call last): RuntimeError: @",
    "java.lang.RuntimeException: @",
    "Unexpected error while handling POST {route}: @",
    "{svc} task failed err=@",
    "@, retrying in {n}s",
    "@; exiting",
    "@ (attempt {n} of {n})",
)


def kinds(label: Label) -> list[str]:
    """The kinds of message written for a class, with their slots unfilled."""
    lines = (MESSAGES / f"{label}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def generate(seed: int, labels: Iterable[Label] = LABELS) -> list[Template]:
    """A template of several variants for each kind of message. The first variant is only filled in."""
    templates: list[Template] = []
    for label in labels:
        for kind in kinds(label):
            random = Random(f"{seed} {kind}")
            variants = [kind, *(_disturb(kind, label, random) for _ in range(_VARIANTS - 1))]
            templates.append([Example(fill(variant, random), label) for variant in variants])
    return templates


def from_catalogue(seed: int) -> list[Template]:
    """A template for each well-known message: its phrases, and its explanation, which says the same in plain words."""
    templates: list[Template] = []
    for entry in load_catalogue().messages:
        label = "normal" if entry.role in ("harmless", "recovery") else entry.fault_class
        if label and not entry.after:
            random = Random(f"{seed} {entry.match}")
            phrases = [phrase.replace("*", " ") for phrase in entry.match if len(phrase) >= _SHORTEST_PHRASE]
            for texts in (phrases[0::2], phrases[1::2], [entry.explain] * (label != "normal")):
                dressed = [random.choice(_ANY_WRAPPERS).split("@") for _ in texts]
                examples = [
                    fill(before, random) + text + fill(after, random)
                    for text, (before, after) in zip(texts, dressed, strict=True)
                ]
                templates += [[Example(text, label) for text in [*texts, *examples]]] if texts else []
    return templates


def _disturb(kind: str, label: Label, random: Random) -> str:
    words = kind.split(" ")
    if len(words) > 5 and random.random() < _DISTURBED:
        del words[random.randrange(len(words))]
    if label == "unfamiliar" or random.random() >= _DISTURBED:
        return " ".join(words)
    wrappers = _ANY_WRAPPERS if label == "normal" else _ANY_WRAPPERS + _FAULT_WRAPPERS
    return random.choice(wrappers).replace("@", " ".join(words))
