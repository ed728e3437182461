"""A task model that is only adapters, norms and a head. Its copies share one set of frozen layers."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from speechada.asr.families.pretrained.lora import LowRank, Shared
from speechada.training.padding import valid_mask
from speechada.training.task import Outputs


class PackedAttention(nn.Module):
    """A layer's attention, for utterances laid end to end. No padding then passes through the linear maps."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.heads: int = attention.num_heads
        self.q_proj, self.k_proj, self.v_proj = attention.q_proj, attention.k_proj, attention.v_proj
        self.out_proj = attention.out_proj

    def forward(self, frames: Tensor, attention_mask: list[int], **_: object) -> tuple[Tensor, None]:
        """`frames` is `[1, time, width]`. The layer hands on the utterances' lengths as its mask."""
        queries, keys, values = (
            project(frames).unflatten(-1, (self.heads, -1)).transpose(1, 2).split(attention_mask, dim=2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        heard = map(nn.functional.scaled_dot_product_attention, queries, keys, values)
        return self.out_proj(torch.cat([each.transpose(1, 2) for each in heard], dim=1).flatten(2)), None


class AdaptedLayers(nn.Module):
    def __init__(
        self,
        layers: Sequence[nn.Module],
        norm: nn.Module,
        head: nn.Linear,
        shared: dict[int, Shared],
        rank: int,
    ) -> None:
        """`shared` has the linear maps of `layers`, by their `id`."""
        super().__init__()
        swapped = {key: LowRank(each, rank) for key, each in shared.items()}
        self.layers = nn.ModuleList(deepcopy(list(layers), swapped))
        for layer in self.layers:
            layer.attention = PackedAttention(layer.attention)
        self.norm = deepcopy(norm)
        self.output = head
        self.requires_grad_(True).train()

    def train(self, mode: bool = True) -> "AdaptedLayers":
        # No dropout: a CPU draws its masks slowly, and the input is masked already.
        super().train(mode)
        self.layers.eval()
        return self

    def forward(self, hidden: Tensor, lengths: Tensor) -> Outputs:
        """`[batch, width, time]` to logits `[batch, time, classes]`."""
        batch, width, time = hidden.shape
        real = valid_mask(lengths, time, lengths.device).flatten().nonzero()[:, 0]
        real = real.to(hidden.device, non_blocking=True)
        frames = hidden.mT.flatten(0, 1).index_select(0, real)[None]
        for layer in self.layers:
            frames = layer(frames, attention_mask=lengths.tolist())
        packed = self.norm(frames)[0]
        features = packed.new_zeros(batch * time, width).index_copy(0, real, packed).view(batch, time, width)
        return Outputs(self.output(features).float(), lengths, features)

    @torch.no_grad()
    def merged(self, prefix: str, first: int) -> dict[str, Tensor]:
        """The weights under transformers' names. `first` is the number of the lowest of these layers."""
        weights = {f"lm_head.{key}": value for key, value in self.output.state_dict().items()}
        weights |= {
            f"{prefix}.encoder.layer_norm.{key}": value for key, value in self.norm.state_dict().items()
        }
        for number, layer in enumerate(self.layers, first):
            for name, module in layer.named_modules(prefix=f"{prefix}.encoder.layers.{number}"):
                if isinstance(module, LowRank):
                    weights[f"{name}.weight"] = module.merged()
                elif isinstance(module, nn.LayerNorm):
                    weights |= {f"{name}.{key}": value for key, value in module.state_dict().items()}
        return {key: value.cpu() for key, value in weights.items()}
