"""Whisper's encoder: one copy of its frozen weights, which all networks share."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from torch import nn

from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.encoders.log_mel import SECONDS, LogMel
from speechada.asr.model.encoders.whisper_layers import STRIDE, EncoderCtc, EncoderLayers, Fixed
from speechada.asr.model.lora import FrozenLayers, kept_per_second
from speechada.asr.model.settings import WhisperConfig
from speechada.models.layers import with_more_classes
from speechada.training.compute.hardware import Hardware


class WhisperEncoder(SpectrogramEncoder):
    LONGEST_SECONDS = SECONDS
    time_stride = STRIDE

    def __init__(self, checkpoint: Any, config: WhisperConfig, hardware: Hardware) -> None:
        super().__init__(config.generator, config.discriminator)
        self.spectrum: LogMel = LogMel(checkpoint.extractor.mel_filters)
        encoder, device = checkpoint.network["encoder"], hardware.device
        self.rank, self.width, self.int8 = config.rank, encoder.config.d_model, config.int8
        self.kept_per_second = kept_per_second(encoder.config)
        convolutions = encoder.conv1, encoder.conv2
        self._fixed = Fixed(
            tuple((each.weight.data.to(device), each.bias.data.to(device)) for each in convolutions),
            encoder.embed_positions.weight.data.to(device),
        )
        self._layers = FrozenLayers(encoder.layers, hardware, trains_in_int8=config.int8)
        self._norm = encoder.layer_norm
        self._output = getattr(checkpoint.network, "output", None)

    def new_layers(self) -> EncoderLayers:
        norm = deepcopy(self._norm).requires_grad_(True)
        return EncoderLayers(self._fixed, self._layers.adaptable(self.rank), norm)

    def with_output(self, tokens: Sequence[str]) -> nn.Module:
        return self.under_output(self.new_layers(), len(tokens) + 1)

    def under_output(self, layers: EncoderLayers, classes: int) -> EncoderCtc:
        """The checkpoint's own CTC output, if it has one, is the start of this one."""
        if self._output is not None:
            return EncoderCtc(layers, with_more_classes(self._output, classes - self._output.out_features))
        output = nn.Linear(self.width, classes)
        # The gradients of a random one would spoil the encoder before it had learned.
        for parameter in output.parameters():
            nn.init.zeros_(parameter)
        return EncoderCtc(layers, output)
