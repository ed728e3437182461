"""A pretrained conformer as an Encoder."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from torch import nn

from speechada.asr.model.encoders.conformer.front_ends import ConformerLogMel
from speechada.asr.model.encoders.conformer.layers import Conformer
from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.lora import FrozenLayers
from speechada.asr.model.settings import SubwordsConfig
from speechada.training.compute.hardware import Hardware

_KEPT_PER_WIDTH = 72
"""The values that a layer needs for one output frame in training, in widths, by Granite's peak memory."""


class ConformerEncoder(SpectrogramEncoder):
    LONGEST_SECONDS = 30
    network_type: ClassVar[type[Conformer]]
    front_end_type: ClassVar[type[ConformerLogMel]]
    time_stride = 8

    def __init__(self, checkpoint: Any, config: SubwordsConfig, hardware: Hardware) -> None:
        super().__init__(config.generator, config.discriminator)
        sizes, parts = checkpoint.network["encoder"].config, _adapted(checkpoint)
        self.spectrum: ConformerLogMel = self.front_end_type(sizes.num_mel_bins)
        self.width, self.rank, self.int8 = sizes.hidden_size, config.rank, config.int8
        self.kept_per_second = (
            100 * sizes.num_hidden_layers * self.width * _KEPT_PER_WIDTH // self.time_stride
        )
        self._names = list(parts)
        self._frozen = FrozenLayers(parts.values(), hardware, pointwise=True, trains_in_int8=config.int8)

    def with_output(self, tokens: Sequence[str]) -> nn.Module:
        return self.network_type(dict(zip(self._names, self._frozen.adaptable(self.rank), strict=True)))

    def plain(self, checkpoint: Any) -> nn.Module:
        """The network over a checkpoint's own layers, with no adapters."""
        return self.network_type(_adapted(checkpoint))


def _adapted(checkpoint: Any) -> Mapping[str, nn.Module]:
    """All but a transducer's prediction network, which minutes of transcripts would only make forget."""
    return {name: part for name, part in checkpoint.network.items() if name != "decoder"}
