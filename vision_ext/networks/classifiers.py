"""The task models. Each maps `(inputs, lengths)` to `Outputs` with one position, and ignores the lengths."""

import torch
from torch import Tensor, nn

from speechada.training.task import Outputs
from vision_ext.schema import ImageModelConfig


class Classifier(nn.Module):
    def __init__(self, body: nn.Module, width: int, classes: int) -> None:
        super().__init__()
        self.body = body
        self.output = nn.Linear(width, classes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Outputs:
        features = self.body(inputs)[:, None]
        return Outputs(self.output(features).float(), torch.ones_like(lengths), features)


def new_classifier(config: ImageModelConfig, shape: tuple[int, ...], classes: int) -> Classifier:
    """`shape` is an input's: `(channels, size, size)`, or `(features,)` on a backbone."""
    layers: list[nn.Module] = []
    width = shape[0]
    if config.kind != "backbone":
        convolutions, width = _lenet(*shape[:2]) if config.kind == "lenet" else _densenet(config, shape[0])
        first = nn.InstanceNorm2d(shape[0], eps=1e-3) if config.standardise else nn.Identity()
        layers = [first, ChannelsLast(), *convolutions]
    layers.append(nn.Dropout(config.dropout))
    if config.hidden:
        layers += [nn.Linear(width, config.hidden), nn.ReLU()]
    return Classifier(nn.Sequential(*layers), config.hidden or width, classes)


class ChannelsLast(nn.Module):
    """Lays images out as convolutions run fastest. One channel needs its strides spelled out."""

    def forward(self, images: Tensor) -> Tensor:
        _, channels, height, width = images.shape
        strides = height * width * channels, 1, width * channels, channels
        return images.contiguous(memory_format=torch.channels_last).as_strided(images.shape, strides)


def _lenet(channels: int, size: int) -> tuple[list[nn.Module], int]:
    """The convolutions of the ACAL paper's modified LeNet."""
    layers: list[nn.Module] = []
    for inputs, outputs in ((channels, 20), (20, 50)):
        layers += [nn.Conv2d(inputs, outputs, 5), nn.MaxPool2d(2), nn.ReLU()]
        size = (size - 4) // 2
    return [*layers, nn.Flatten()], 50 * size * size


class _DenseLayer(nn.Module):
    def __init__(self, inputs: int, growth: int) -> None:
        super().__init__()
        self.new = nn.Sequential(nn.GroupNorm(1, inputs), nn.ReLU(), nn.Conv2d(inputs, growth, 3, padding=1))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([maps, self.new(maps)], dim=1)


def _densenet(config: ImageModelConfig, channels: int) -> tuple[list[nn.Module], int]:
    """Huang et al.'s network for small images: three dense blocks, and transitions that halve both sizes."""
    width = 2 * config.growth
    layers: list[nn.Module] = [nn.Conv2d(channels, width, 3, padding=1)]
    for block in range(3):
        for _ in range(config.block_layers):
            layers.append(_DenseLayer(width, config.growth))
            width += config.growth
        layers += [nn.GroupNorm(1, width), nn.ReLU()]
        if block < 2:
            layers += [nn.AvgPool2d(2), nn.Conv2d(width, width // 2, 1)]
            width //= 2
    return [*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()], width
