"""What Granite's and Parakeet's forward passes share. They run over transformers' weights, with no padding.

Nearly all the work is in linear maps, which take the frames of a batch end to end. Only attention and the
depthwise convolution see the items side by side. Batch norms keep the statistics that they came with.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import glu, linear, silu

from speechada.asr.model.encoders.packing import Packing
from speechada.training.task import Outputs


class Conformer(nn.Module, ABC):
    """Its children are those of transformers' model, under their own names."""

    encoder: Any

    def __init__(self, parts: Mapping[str, nn.Module]) -> None:
        super().__init__()
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, mels: Tensor, lengths: Tensor) -> Outputs:
        """`mels` is `[batch, mels, time]`."""
        frames, packing = self.encode(mels, lengths)
        return Outputs(packing.pad(self.project(frames)).float(), packing.lengths, packing.pad(frames))

    @abstractmethod
    def encode(self, mels: Tensor, lengths: Tensor) -> tuple[Tensor, Packing]: ...

    @abstractmethod
    def project(self, frames: Tensor) -> Tensor:
        """To what the head reads: CTC's logits with the blank first, or the input of a transducer's joint."""


def pointwise(layer: nn.Module, frames: Tensor) -> Tensor:
    """A linear map, which transformers may hold as a convolution of width one."""
    if isinstance(layer, nn.Conv1d):
        return linear(frames, layer.weight[..., 0], layer.bias)
    return layer(frames)


def half_feed_forward(frames: Tensor, norm: nn.Module, block: Any) -> Tensor:
    return frames.add(block.linear2(silu(block.linear1(norm(frames)))), alpha=0.5)


def convolved(block: Any, widen: nn.Module, frames: Tensor, packing: Packing) -> Tensor:
    """A convolution module up to its last linear map: `[batch, time, width]`."""
    gated = packing.pad(glu(pointwise(widen, frames)))
    return silu(block.norm(block.depthwise_conv(gated.transpose(1, 2)))).transpose(1, 2)


def by_distance(scores: Tensor, size: int) -> Tensor:
    """From `[..., query, distance]` to `[..., query, key]`. Distances run from `size - 1` to `1 - size`."""
    places = torch.arange(size, device=scores.device)
    index = size - 1 - places[:, None] + places
    return scores.gather(3, index.expand(scores.shape[0], scores.shape[1], -1, -1))
