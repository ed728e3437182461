"""From spectrograms to labels, in batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from speechada.asr.ctc import beam_search, greedy
from speechada.audio.warp import warp
from speechada.training.batch import Label
from speechada.training.padding import join_padded, valid_mask
from speechada.training.settings import between, check_fields, checked
from speechada.training.task import Outputs

_BATCH_FRAMES = {"cpu": 6_000, "cuda": 40_000}


@dataclass
class DecodingConfig:
    beam: int = between(1, 1000, 1)
    """1 is greedy decoding."""
    warps: list[float] = checked(
        [],
        lambda warps: len(warps) <= 64 and all(0.5 <= w <= 2 for w in warps),
        "up to 64 factors of 0.5 to 2",
    )
    """VTLN: each utterance is heard under each of these frequency warps."""
    keep_warps: int = between(1, 64, 3)
    """The outputs under this many warps, the most confident, are averaged."""

    def with_beam(self, beam: int) -> "DecodingConfig":
        changed = replace(self, beam=beam)
        check_fields(changed)
        return changed


@torch.no_grad()
def decode(
    network: nn.Module,
    inputs: Sequence[Tensor],
    lengths: Sequence[int],
    config: DecodingConfig,
    centres: Tensor | None,
) -> list[Label]:
    """The label of each `[freq, time]` input, in the order given. `network` must be in eval mode.

    Inputs that are no spectrograms have no `centres`, and come warped: `[warps * width, time]`.
    """
    device = next(network.parameters()).device
    labels: list[Label] = [()] * len(lengths)
    for items in _batches(lengths, _BATCH_FRAMES[device.type]):
        padded = join_padded([inputs[item][None] for item in items]).to(device)
        sizes = torch.tensor([lengths[item] for item in items])
        outputs = (
            _warp_search(network, padded, sizes, config, centres) if config.warps else network(padded, sizes)
        )
        found = greedy(outputs) if config.beam == 1 else beam_search(outputs, config.beam)
        for item, label in zip(items, found, strict=True):
            labels[item] = label
    return labels


def _batches(lengths: Sequence[int], frames: int) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        count = max(1, frames // lengths[order[start]])
        yield order[start : start + count]
        start += count


def _warp_search(
    network: nn.Module, inputs: Tensor, lengths: Tensor, config: DecodingConfig, centres: Tensor | None
) -> Outputs:
    views: Iterable[Tensor] = inputs.chunk(len(config.warps), dim=1)
    if centres is not None:
        views = (warp(inputs, torch.tensor([[factor]]), centres) for factor in config.warps)
    heard = [network(view, lengths) for view in views]
    scores = torch.stack([outputs.logits.log_softmax(-1) for outputs in heard])  # [warp, batch, time, class]
    lengths = heard[0].lengths
    confidence = (scores.amax(-1) * valid_mask(lengths, scores.shape[2], scores.device)).sum(-1)
    best = confidence.topk(min(config.keep_warps, len(heard)), dim=0).indices
    return Outputs(scores.take_along_dim(best[:, :, None, None], dim=0).mean(0), lengths)
