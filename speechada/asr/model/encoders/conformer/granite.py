"""Granite Speech 5's encoder: attention within blocks, and CTC's own posteriors fed back in the middle."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from speechada.asr.model.encoders.conformer.encoder import ConformerEncoder
from speechada.asr.model.encoders.conformer.front_ends import GraniteLogMel
from speechada.asr.model.encoders.conformer.layers import (
    Conformer,
    by_distance,
    convolved,
    half_feed_forward,
)
from speechada.asr.model.encoders.packing import Packing
from speechada.training.compute.devices import to_device


class Granite(Conformer):
    def encode(self, mels: Tensor, lengths: Tensor) -> tuple[Tensor, Packing]:
        encoder, config = self.encoder, self.encoder.config
        stacked = _with_deltas_in_pairs(mels, lengths)
        packing = Packing((lengths + 1) // 2, stacked.shape[1], mels.device)
        frames = encoder.input_linear(packing.pack(stacked))
        for number, layer in enumerate(encoder.layers):
            frames = half_feed_forward(frames, layer.norm_feed_forward1, layer.feed_forward1)
            frames = frames + _attend(layer.self_attn, layer.norm_self_att(frames), packing)
            mixed = convolved(layer.conv, layer.conv.pointwise_lin1, layer.norm_conv(frames), packing)
            if number in config.subsample_layers:
                padded, time = packing.pad(frames), packing.mask.shape[1] // 2
                packing, mixed = Packing(packing.lengths // 2, time, mels.device), mixed[:, :time]
                frames = packing.pack(padded[:, : 2 * time].reshape(-1, time, 2, frames.shape[-1]).mean(2))
            frames = frames + layer.conv.pointwise_lin2(packing.pack(mixed))
            frames = layer.norm_out(half_feed_forward(frames, layer.norm_feed_forward2, layer.feed_forward2))
            if number + 1 == config.num_hidden_layers // 2:
                frames = frames + encoder.out_mid(encoder.out(frames).softmax(-1))
        return frames, packing

    def project(self, frames: Tensor) -> Tensor:
        return self.encoder.out(frames)


class GraniteEncoder(ConformerEncoder):
    network_type = Granite
    front_end_type = GraniteLogMel

    def output_frames(self, frames: int) -> int:
        return (frames + 1) // self.time_stride


def _with_deltas_in_pairs(mels: Tensor, lengths: Tensor) -> Tensor:
    """`[batch, mels, time]` to `[batch, time / 2, 4 * mels]`. Past its end, an item's last frame repeats."""
    batch, bins, time = mels.shape
    last = to_device(lengths - 1, mels.device)[:, None]
    places = torch.arange(-1, time + time % 2 + 1, device=mels.device).clamp(min=0).minimum(last)
    wide = mels.gather(2, places[:, None].expand(-1, bins, -1))
    both = torch.cat([wide[..., 1:-1], (wide[..., 2:] - wide[..., :-2]) / 2], dim=1)
    return both.transpose(1, 2).reshape(batch, -1, 4 * bins)


def _attend(attention: Any, frames: Tensor, packing: Packing) -> Tensor:
    batch, time = packing.mask.shape
    # A clip that is shorter than a block needs no more than its own length, but a trace must fit any.
    block = attention.context_size if torch.jit.is_tracing() else min(attention.context_size, time)
    extra, heads = (block - time % block) % block, attention.config.num_attention_heads
    queries, keys, values = (
        pad(packing.pad(project(frames)), (0, 0, 0, extra))
        .reshape(-1, block, heads, attention.head_dim)
        .transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    distances = torch.arange(block - 1, -block, -1, device=frames.device)
    positions = attention.rel_pos_emb(distances + attention.config.max_position_embeddings)
    bias = by_distance(queries @ (positions.T * attention.scaling), block)
    is_real = pad(packing.mask.long(), (0, extra)).reshape(-1, 1, 1, block) > 0
    bias = bias.masked_fill(~is_real, torch.finfo(bias.dtype).min / 2)
    attended = scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2)
    return attention.o_proj(packing.pack(attended.reshape(batch, -1, heads * attention.head_dim)[:, :time]))
