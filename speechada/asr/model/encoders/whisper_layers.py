"""Whisper's encoder, over transformers' weights, at about the cost of the speech alone.

Whisper pads every clip to 30 s, and has come to rely on the padding: cut it off, and the model loops. But
padded positions differ only by their place. A few, spread over the window and each weighted in attention
by the number that it stands for, do nearly the work of all. This is the short window. What is learned with it
also holds at 30 s, where other programs run the model. A model that never learned with it needs the whole.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, gelu, pad, scaled_dot_product_attention

from speechada.asr.model.encoders.log_mel import FRAMES, LOWEST, RANGE
from speechada.asr.model.encoders.packing import Packing
from speechada.training.compute.devices import to_device
from speechada.training.padding import valid_mask
from speechada.training.task import Outputs

STRIDE = 2
"""Input frames to an encoder position."""
MARGIN = 8
"""Positions after the speech that are kept as they are."""
SAMPLED = 24
"""Positions that stand for the rest of the window in training, and always under a CTC head."""
POSITIONS = FRAMES // STRIDE
HEAD_GAIN = 8
"""A new head must learn faster than the adapters below it, and does so at their rate with this input."""
_CPU_ROWS = 2048
"""Of the widest layers at a time. Larger tensors come fresh from the system, and fault in page by page."""


@dataclass(frozen=True)
class Fixed:
    """The frozen weights that are no linear maps. Like those, they are never copied, averaged or saved."""

    convolutions: tuple[tuple[Tensor, Tensor], ...]
    positions: Tensor

    def __deepcopy__(self, _: object) -> "Fixed":
        return self


class EncoderLayers(nn.Module):
    def __init__(self, fixed: Fixed, layers: nn.ModuleList, norm: nn.Module) -> None:
        super().__init__()
        self.fixed, self.layers, self.layer_norm = fixed, layers, norm

    def forward(self, mels: Tensor, lengths: Tensor, most: int) -> Outputs:
        """`[batch, mels, time]` to features `[batch, positions, width]`, the speech's first. No logits."""
        speech = (lengths + 1) // STRIDE
        places, bias = self.layout(speech, most)
        hidden = self._convolved(mels, lengths, is_whole=most >= POSITIONS).mT
        # Past the margin, the convolutions give every position the same values, but for the window's last.
        nearest = places.clamp(max=hidden.shape[1] - 1)
        states = hidden.take_along_dim(nearest[..., None], dim=1) + self.fixed.positions[places]
        mask = bias if most < POSITIONS else None
        packing = Packing(self._sizes(speech, most), states.shape[1], states.device)
        frames = packing.pack(states)
        layer: Any
        for layer in self.layers:
            frames = frames + _self_attend(layer.self_attn, layer.self_attn_layer_norm(frames), packing, mask)
            frames = frames + feed_forward(layer, frames)
        return Outputs(states[..., :0], speech, packing.pad(self.layer_norm(frames)))

    def layout(self, speech: Tensor, most: int, size: int = 0) -> tuple[Tensor, Tensor]:
        """The place in the window of each position, `[batch, size]`, and the log of its weight as a key.

        Up to `most` positions stand for the padding. Part of a batch passes the `size` of the whole.
        """
        window, device = len(self.fixed.positions), self.fixed.positions.device
        whole = (speech[:, None] + MARGIN).clamp(max=window)
        sampled = self._sizes(speech, most)[:, None] - whole
        share = (window - whole).clamp(min=1) / sampled.clamp(min=1)
        index = torch.arange(size or int((whole + sampled).max()))
        spread = whole + ((index - whole + 0.5) * share).long()
        places = torch.where(index < whole, index, spread).clamp(max=window - 1)
        bias = torch.where(index < whole, 0.0, share.log()).masked_fill(index >= whole + sampled, -torch.inf)
        return to_device(places, device), to_device(bias[:, None, None], device)

    def _sizes(self, speech: Tensor, most: int) -> Tensor:
        return (speech + MARGIN + most).clamp(max=len(self.fixed.positions))

    def _convolved(self, mels: Tensor, lengths: Tensor, is_whole: bool) -> Tensor:
        window = STRIDE * len(self.fixed.positions)
        size = window if is_whole else min(STRIDE * ((int(lengths.max()) + 1) // STRIDE + MARGIN), window)
        real = valid_mask(lengths, size, mels.device)[:, None]
        mels = pad(mels, (0, size - mels.shape[-1]))
        peak = mels.detach().masked_fill(~real, LOWEST).amax((1, 2), keepdim=True)
        mels = torch.where(real, mels, (peak - RANGE).clamp(min=LOWEST))
        first, second = self.fixed.convolutions
        # Beyond `size` the window goes on as it ends, so the last position must not see an edge.
        mels = pad(mels, (0, 1), mode="replicate" if size < window else "constant")
        return gelu(conv1d(gelu(conv1d(pad(mels, (1, 0)), *first)), *second, stride=STRIDE, padding=1))


class EncoderCtc(nn.Module):
    def __init__(self, encoder: EncoderLayers, head: nn.Linear) -> None:
        super().__init__()
        self.encoder, self.output = encoder, head

    def forward(self, mels: Tensor, lengths: Tensor) -> Outputs:
        _, speech, states = self.encoder(mels, lengths, SAMPLED)
        features = states[:, : int(speech.max())]
        return Outputs(self.output(HEAD_GAIN * features).float(), speech, features)


def split_heads(attention: Any, values: Tensor) -> Tensor:
    return values.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)


def keys_values(attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    return split_heads(attention, attention.k_proj(states)), split_heads(attention, attention.v_proj(states))


def attend(
    attention: Any,
    states: Tensor,
    keys: Tensor,
    values: Tensor,
    bias: Tensor | None = None,
    causal: bool = False,
) -> Tensor:
    queries = split_heads(attention, attention.q_proj(states))
    return attention.out_proj(_attended(queries, keys, values, bias, causal))


def _self_attend(attention: Any, frames: Tensor, packing: Packing, bias: Tensor | None) -> Tensor:
    maps = attention.q_proj, attention.k_proj, attention.v_proj
    queries, keys, values = (split_heads(attention, packing.pad(each(frames))) for each in maps)
    return attention.out_proj(packing.pack(_attended(queries, keys, values, bias, causal=False)))


def _attended(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, causal: bool) -> Tensor:
    mask = None if bias is None else bias.to(queries.dtype)
    hidden = scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    return hidden.transpose(1, 2).flatten(2)


def feed_forward(layer: Any, states: Tensor) -> Tensor:
    parts = states.split(max(1, _CPU_ROWS // states.shape[1:-1].numel())) if states.is_cpu else [states]
    fed = [layer.fc2(gelu(layer.fc1(layer.final_layer_norm(part)))) for part in parts]
    return torch.cat(fed) if len(fed) > 1 else fed[0]
