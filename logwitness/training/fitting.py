"""The training loop."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch

from logwitness.execution.classifier.manifest import LABELS
from logwitness.execution.classifier.network import token_ids
from logwitness.execution.classifier.text import normalise
from logwitness.training.examples import Example, Template
from logwitness.training.network import Network

Progress = Callable[[str, int, int], None]
_BATCH = 24
_LEARNING_RATE = 1e-3
_WARM_UP = 0.06
# Classes overlap and weak labels are often wrong, so no label is taken as certain.
_LABEL_SMOOTHING = 0.05
# An epoch takes one example of each template, so that a common message counts no more than a rare one. With few
# templates it takes several of each, up to about this many in all.
_SMALLEST_EPOCH = 512


def fit(
    network: Network, tokenizer: Any, templates: Sequence[Template], epochs: int, seed: int, progress: Progress
) -> None:
    """Train the adapter and the head in place."""
    random = Random(seed)
    batches = [batch for epoch in range(epochs) for batch in _batches(tokenizer, _draw(templates, epoch), random)]
    optimiser = torch.optim.AdamW(network.parameters(), lr=_LEARNING_RATE)
    rising = max(1.0, _WARM_UP * len(batches))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rising, 1 - step / len(batches))
    )
    network.encoder.train()
    for step, batch in enumerate(batches, 1):
        logits = network([ids for ids, _ in batch])
        truth = torch.tensor([label for _, label in batch], device=logits.device)
        torch.nn.functional.cross_entropy(logits, truth, label_smoothing=_LABEL_SMOOTHING).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        progress("Training", step, len(batches))


def predict(network: Network, tokenizer: Any, examples: Sequence[Example], progress: Progress) -> list[list[float]]:
    """The logits of each example."""
    network.encoder.eval()
    rows = [token_ids(tokenizer, normalise(example.text)) for example in examples]
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    logits: dict[int, list[float]] = {}
    with torch.inference_mode():
        for start in range(0, len(order), _BATCH):
            chosen = order[start : start + _BATCH]
            logits.update(zip(chosen, network([rows[index] for index in chosen]).tolist(), strict=True))
            progress("Calibrating", len(logits), len(rows))
    return [logits[index] for index in range(len(rows))]


def _draw(templates: Sequence[Template], epoch: int) -> list[Example]:
    each = max(1, _SMALLEST_EPOCH // len(templates))
    return [
        template[(epoch * each + offset) % len(template)]
        for template in templates
        for offset in range(min(each, len(template)))
    ]


def _batches(tokenizer: Any, examples: Sequence[Example], random: Random) -> list[list[tuple[list[int], int]]]:
    """Batches of like length, so that little time goes on padding."""
    rows = [(token_ids(tokenizer, normalise(example.text)), LABELS.index(example.label)) for example in examples]
    rows.sort(key=lambda row: (len(row[0]), random.random()))
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    random.shuffle(batches)
    return batches
