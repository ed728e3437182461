"""Parakeet's encoder, the FastConformer: strided convolutions, and attention by relative position."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from speechada.asr.model.encoders.conformer.encoder import ConformerEncoder
from speechada.asr.model.encoders.conformer.front_ends import ParakeetLogMel
from speechada.asr.model.encoders.conformer.layers import (
    Conformer,
    by_distance,
    convolved,
    half_feed_forward,
    pointwise,
)
from speechada.asr.model.encoders.packing import Packing
from speechada.training.compute.devices import to_device
from speechada.training.padding import valid_mask

_EPSILON = 1e-5 * ParakeetLogMel.scale


class Parakeet(Conformer):
    def encode(self, mels: Tensor, lengths: Tensor) -> tuple[Tensor, Packing]:
        encoder = self.encoder
        maps, lengths = _subsampled(encoder.subsampling, _standardised(mels, lengths), lengths)
        packing = Packing(lengths, maps.shape[1], mels.device)
        frames = encoder.subsampling.linear(packing.pack(maps)) * encoder.input_scale
        positions = encoder.encode_positions(maps[:1])[0]
        for layer in encoder.layers:
            frames = half_feed_forward(frames, layer.norm_feed_forward1, layer.feed_forward1)
            frames = frames + _attend(layer.self_attn, layer.norm_self_att(frames), positions, packing)
            mixed = convolved(layer.conv, layer.conv.pointwise_conv1, layer.norm_conv(frames), packing)
            frames = frames + pointwise(layer.conv.pointwise_conv2, packing.pack(mixed))
            frames = layer.norm_out(half_feed_forward(frames, layer.norm_feed_forward2, layer.feed_forward2))
        return frames, packing

    def project(self, frames: Tensor) -> Tensor:
        if hasattr(self, "encoder_projector"):
            return self.get_submodule("encoder_projector")(frames)
        logits = pointwise(self.get_submodule("ctc_head"), frames)
        return torch.cat([logits[:, -1:], logits[:, :-1]], dim=1)  # Its blank comes last.


class ParakeetEncoder(ConformerEncoder):
    network_type = Parakeet
    front_end_type = ParakeetLogMel


def _standardised(mels: Tensor, lengths: Tensor) -> Tensor:
    """Each bin over its clip. This comes after warps and generators, so it cannot be cached."""
    real, count = (
        valid_mask(lengths, mels.shape[-1], mels.device)[:, None],
        to_device(lengths, mels.device)[:, None, None],
    )
    centred = (mels - (mels * real).sum(2, keepdim=True) / count) * real
    variance = (centred * centred).sum(2, keepdim=True) / (count - 1).clamp(min=1)
    return centred / (variance.clamp(min=_EPSILON**2 / 100).sqrt() + _EPSILON)


def _subsampled(subsampling: Any, mels: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """To `[batch, time / 8, channels * mels / 8]`."""
    maps = mels.transpose(1, 2)[:, None]
    for layer in subsampling.layers:
        maps = layer(maps)
        if getattr(layer, "kernel_size", None):
            if math.prod(layer.kernel_size) > 1:
                lengths = (lengths + 1) // 2
            maps = maps * valid_mask(lengths, maps.shape[2], maps.device)[:, None, :, None]
    return maps.transpose(1, 2).flatten(2), lengths


def _attend(attention: Any, frames: Tensor, positions: Tensor, packing: Packing) -> Tensor:
    """`positions` is `[2 * time - 1, width]`, and is projected once for the whole batch."""
    batch, time = packing.mask.shape
    heads, width = attention.bias_u.shape
    queries, keys, values = (
        packing.pad(project(frames)).reshape(batch, time, heads, width).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    relative = attention.relative_k_proj(positions).reshape(-1, heads, width).permute(1, 2, 0)
    bias = by_distance((queries + attention.bias_v[:, None]) @ relative, time) * attention.scaling
    bias = bias.masked_fill(~packing.mask[:, None, None], torch.finfo(bias.dtype).min / 2)
    attended = scaled_dot_product_attention(
        (queries + attention.bias_u[:, None]).to(keys.dtype), keys, values, bias
    )
    return attention.o_proj(packing.pack(attended.transpose(1, 2).flatten(2)))
