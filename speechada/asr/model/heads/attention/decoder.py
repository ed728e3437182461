"""Whisper's decoder, over transformers' weights."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from speechada.asr.model.encoders.whisper_layers import (
    POSITIONS,
    SAMPLED,
    EncoderLayers,
    attend,
    feed_forward,
    keys_values,
    split_heads,
)
from speechada.asr.model.lora import FrozenLayers
from speechada.training.compute.hardware import Hardware
from speechada.training.task import Outputs

_SAMPLED_IN_SEARCH = 96
"""With fewer, a decoder that has had little training runs on past the end of a short clip."""
_MEMORY_VALUES = {"cpu": 10**8, "mps": 10**8, "cuda": 10**9}
"""Of the keys and values that a search holds for whole windows."""


class FrozenDecoder:
    """The weights that every copy of the decoder shares. They are never copied, averaged or saved."""

    def __init__(self, decoder: Any, hardware: Hardware, trains_in_int8: bool) -> None:
        self.tokens: Tensor = decoder.embed_tokens.weight.data.to(hardware.device, hardware.dtype)
        self.positions: Tensor = decoder.embed_positions.weight.data.to(hardware.device)
        self._layers = FrozenLayers(decoder.layers, hardware, trains_in_int8=trains_in_int8)
        self._norm = decoder.layer_norm

    def adaptable(self, rank: int) -> "Decoder":
        return Decoder(self, self._layers.adaptable(rank), deepcopy(self._norm).requires_grad_(True))

    def __deepcopy__(self, _: object) -> "FrozenDecoder":
        return self


@dataclass
class KeyValueCache:
    """What the decoder attends to. Keys and values are `[batch, heads, positions, width]`, by layer."""

    audio: list[tuple[Tensor, Tensor]]
    bias: Tensor
    text: list[tuple[Tensor, Tensor]]
    queries: list[Tensor] | None = None
    """If this is a list, each layer adds the states with which it attends to the audio."""

    def follow(self, rows: Tensor, items: Tensor | None = None) -> None:
        """Keep these rows of the text and, if they are given, only these items of the audio."""
        self.text = [(keys[rows], values[rows]) for keys, values in self.text]
        if items is not None:
            self.audio = [(keys[items], values[items]) for keys, values in self.audio]
            self.bias = self.bias[items]


class Decoder(nn.Module):
    def __init__(self, frozen: FrozenDecoder, layers: nn.ModuleList, norm: nn.Module) -> None:
        super().__init__()
        self.frozen, self.layers, self.layer_norm = frozen, layers, norm

    def forward(self, tokens: Tensor, cache: KeyValueCache) -> Tensor:
        """States `[rows, count, width]` for `tokens`, which are added to `cache`.

        After the first call, a call takes one token. An item of the audio may have several rows, its beams.
        """
        done = cache.text[0][0].shape[2] if cache.text else 0
        states = self.frozen.tokens[tokens] + self.frozen.positions[done : done + tokens.shape[1]]
        text = []
        layer: Any
        for number, layer in enumerate(self.layers):
            normed = layer.self_attn_layer_norm(states)
            keys, values = keys_values(layer.self_attn, normed)
            if done:
                past_keys, past_values = cache.text[number]
                keys, values = torch.cat([past_keys, keys], 2), torch.cat([past_values, values], 2)
            text.append((keys, values))
            states = states + attend(layer.self_attn, normed, keys, values, causal=not done)
            normed = layer.encoder_attn_layer_norm(states).view(len(cache.bias), -1, states.shape[-1])
            if cache.queries is not None:
                cache.queries.append(normed)
            hidden = attend(layer.encoder_attn, normed, *cache.audio[number], cache.bias)
            states = states + hidden.view(states.shape)
            states = states + feed_forward(layer, states)
        cache.text = text
        return self.layer_norm(states)

    def attention(self, cache: KeyValueCache, layer: int, head: int) -> Tensor:
        """One head's attention to the audio before its softmax, `[batch, count, positions]`."""
        assert cache.queries
        attention: Any = self.layers[layer].encoder_attn
        queries = split_heads(attention, attention.q_proj(cache.queries[layer]))[:, head]
        return (queries @ cache.audio[layer][0][:, head].mT).float() / queries.shape[-1] ** 0.5

    def logits(self, states: Tensor) -> Tensor:
        return linear(states.to(self.frozen.tokens.dtype), self.frozen.tokens).float()


class EncoderDecoder(nn.Module):
    """As a task model it only encodes. The task runs the decoder, which needs the labels."""

    def __init__(self, encoder: EncoderLayers, decoder: Decoder) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def forward(self, mels: Tensor, lengths: Tensor) -> Outputs:
        return self.encoder(mels, lengths, SAMPLED)

    def cache(self, outputs: Outputs) -> KeyValueCache:
        """For training, from what `forward` returned."""
        return self._cache(outputs, SAMPLED)

    def encode(self, mels: Tensor, lengths: Tensor, short_window: bool) -> KeyValueCache:
        """For a search."""
        most = _SAMPLED_IN_SEARCH if short_window else POSITIONS
        return self._cache(self.encoder(mels, lengths, most), most)

    def whole_windows_at_once(self) -> int:
        positions = self.encoder.fixed.positions
        layers = max(len(self.decoder.layers), 6)  # One layer of the encoder needs as much as this many.
        return max(1, _MEMORY_VALUES[positions.device.type] // (2 * layers * positions.numel()))

    def _cache(self, outputs: Outputs, most: int) -> KeyValueCache:
        assert outputs.features is not None
        audio = [keys_values(layer.encoder_attn, outputs.features) for layer in self.decoder.layers]
        return KeyValueCache(
            audio, self.encoder.layout(outputs.lengths, most, outputs.features.shape[1])[1], []
        )
