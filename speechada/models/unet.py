"""The U-Net that maps spectrograms from one group of speakers to the other."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from speechada.models.layers import Conv, Patch, strided_lengths, zero_padding
from speechada.models.sizes import conv_sizes, patch_size
from speechada.training.padding import valid_mask

_LEAK = 0.2


@dataclass
class GeneratorConfig:
    patch: list[int] = patch_size()
    convolutions: list[list[int]] = conv_sizes(odd=True)
    """The encoder. The decoder mirrors it with transposed convolutions."""


class UNet(nn.Module):
    """With `identity`, the network adds a correction to its input, and the correction starts at zero."""

    def __init__(self, config: GeneratorConfig, *, identity: bool) -> None:
        super().__init__()
        self.identity = identity
        self.patch = Patch(*config.patch)
        sizes = [Conv(*size) for size in config.convolutions]
        inputs = [self.patch.channels] + [size.channels for size in sizes[:-1]]
        self.down = nn.ModuleList(size.build(count) for size, count in zip(sizes, inputs, strict=True))
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(
                # Every layer but the deepest also gets the encoder's maps of its size.
                size.channels * (1 if depth == len(sizes) - 1 else 2),
                count,
                (size.time, size.freq),
                size.stride,
                (size.time // 2, size.freq // 2),
            )
            for depth, (size, count) in enumerate(zip(sizes, inputs, strict=True))
        )
        self.time_strides = [size.time_stride for size in sizes]
        if identity:
            for parameter in self.up[0].parameters():
                nn.init.zeros_(parameter)

    def forward(self, spectrograms: Tensor, lengths: Tensor) -> Tensor:
        """`[batch, freq, time]`, padded with zeros, to the same."""
        _, bins, frames = spectrograms.shape
        maps, valid = self.patch.fold(spectrograms), strided_lengths(lengths, self.patch.time)
        skips = []
        for conv, stride in zip(self.down, self.time_strides, strict=True):
            skips.append((maps, valid))
            valid = strided_lengths(valid, stride)
            maps = zero_padding(nn.functional.leaky_relu(conv(maps), _LEAK), valid)
        for depth in range(len(skips) - 1, 0, -1):
            skip, valid = skips[depth]
            maps = nn.functional.leaky_relu(self.up[depth](maps, skip.shape[2:]), _LEAK)
            maps = torch.cat([zero_padding(maps, valid), skip], dim=1)
        mapped = self.patch.unfold(self.up[0](maps, skips[0][0].shape[2:]), bins, frames).float()
        mapped = mapped * valid_mask(lengths, frames, mapped.device)[:, None]
        return spectrograms + mapped if self.identity else mapped
