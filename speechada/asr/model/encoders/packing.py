"""A batch's frames end to end, so that linear maps spend no work on padding."""

import torch
from torch import Tensor

from speechada.training.compute.devices import to_device
from speechada.training.padding import valid_mask


class Packing:
    """Between `[batch, time, width]` and `[frames, width]`. In a trace for ONNX, no item has padding."""

    def __init__(self, lengths: Tensor, time: int, device: torch.device) -> None:
        self.lengths, self._shape = lengths, (lengths.shape[0], time)
        self.mask = valid_mask(lengths, time, device)
        self._real = None
        if not torch.jit.is_tracing():
            self._real = to_device(
                valid_mask(lengths, time, lengths.device).flatten().nonzero()[:, 0], device
            )

    def pack(self, padded: Tensor) -> Tensor:
        frames = padded.reshape(-1, padded.shape[-1])
        return frames if self._real is None else frames.index_select(0, self._real)

    def pad(self, frames: Tensor) -> Tensor:
        """With zeros."""
        batch, time = self._shape
        if self._real is not None:
            frames = frames.new_zeros(batch * time, frames.shape[-1]).index_copy_(0, self._real, frames)
        return frames.reshape(batch, time, frames.shape[-1])
