"""One split's images, as a network reads them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from speechada.training.batch import Dataset, Label

_BATCH = 256


@dataclass
class Split(Sequence[Tensor]):
    ids: list[str]
    labels: list[Label | None]
    values: Tensor
    """Pixels, which are held as bytes and read as 0 to 1, or a backbone's features."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, items: Any) -> Any:
        values = self.values[items]
        return values / 255 if values.dtype == torch.uint8 else values

    def dataset(self) -> Dataset:
        return Dataset(self.ids, self, [self.values.shape[-1]] * len(self), self.labels)

    def describe(self) -> str:
        return f"{len(self):,} images ({sum(label is not None for label in self.labels):,} labelled)"

    def digest(self, images: str) -> str:
        """`images` is their own digest. Features would differ in their last bits between devices."""
        return hashlib.sha256(json.dumps([images, self.ids, self.labels]).encode()).hexdigest()


@torch.no_grad()
def logits_of(model: nn.Module, split: Split, items: Sequence[int]) -> Tensor:
    """`[items, classes]`, on the CPU."""
    device, parts = next(model.parameters()).device, []
    for start in range(0, len(items), _BATCH):
        inputs = split[list(items[start : start + _BATCH])].to(device)
        parts.append(model(inputs, torch.full((len(inputs),), inputs.shape[-1])).logits[:, 0].cpu())
    return torch.cat(parts)
