"""DistilBERT as it is trained: frozen weights, a low-rank update (LoRA) to each linear layer, and a linear head."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import DistilBertModel
from transformers.utils import logging

from logwitness.execution.classifier.manifest import LABELS

# At this rank the adapter is 2.7 MB, and has room for far more messages than anyone labels.
_RANK = 16
_UPDATE_SCALE = 2.0


def has_bfloat16(device: str) -> bool:
    """Whether the device computes in bfloat16 natively. Emulated, it is slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


class Network:
    """Logits for a batch of token ids, from the mean of the last layer's token vectors."""

    def __init__(self, base: Path, device: str, *, half: bool = False) -> None:
        """With `half`, the linear layers compute in bfloat16: three times as fast where the hardware has it."""
        # Loading reports the unused masked-word head, and draws a progress bar of its own.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._device, self._half = device, half
        self.encoder = DistilBertModel.from_pretrained(base, dtype=torch.float32, attention_dropout=0.0)
        self.encoder.requires_grad_(False).to(device)
        self._head = torch.nn.Linear(self.encoder.config.dim, len(LABELS)).to(device)
        self._updates = {
            name: self._adapt(layer)
            for name, layer in self.encoder.named_modules()
            if isinstance(layer, torch.nn.Linear)
        }

    def __call__(self, batch: Sequence[Sequence[int]]) -> Any:
        width = max(map(len, batch))
        ids = torch.tensor([[*row, *[0] * (width - len(row))] for row in batch], device=self._device)
        mask = torch.tensor([[column < len(row) for column in range(width)] for row in batch], device=self._device)
        with torch.autocast(self._device, torch.bfloat16, enabled=self._half):
            hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return self._head((hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def parameters(self) -> list[Any]:
        """What training changes."""
        return [*self._head.parameters(), *(matrix for pair in self._updates.values() for matrix in pair)]

    def adapter(self) -> dict[str, Any]:
        """The trained arrays. A layer's weight becomes `weight + up @ down`."""
        tensors = {"head.weight": self._head.weight, "head.bias": self._head.bias}
        for name, (down, up) in self._updates.items():
            tensors |= {f"{name}.down": down, f"{name}.up": up * _UPDATE_SCALE}
        return {name: tensor.detach().half().cpu().numpy() for name, tensor in tensors.items()}

    def _adapt(self, layer: Any) -> tuple[Any, Any]:
        if self._half:
            layer.bfloat16()
        bound = layer.in_features**-0.5
        down = torch.empty(_RANK, layer.in_features).uniform_(-bound, bound).to(self._device).requires_grad_()
        up = torch.zeros(layer.out_features, _RANK, device=self._device, requires_grad=True)
        layer.register_forward_hook(lambda _, inputs, output: output + (inputs[0] @ down.T * _UPDATE_SCALE) @ up.T)
        return down, up
