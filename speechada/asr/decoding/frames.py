"""Decoding with a network that has logits for each frame, under one warp or several."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from speechada.asr.decoding.ctc import Prior, beam_search, ctc_loss, greedy
from speechada.asr.decoding.hypothesis import Hypothesis
from speechada.asr.decoding.prior import BEAM
from speechada.asr.decoding.settings import DecodingConfig
from speechada.audio.warp import warp
from speechada.training.padding import valid_mask
from speechada.training.task import Outputs


def search_frames(
    network: nn.Module,
    inputs: Tensor,
    lengths: Tensor,
    config: DecodingConfig,
    centres: Tensor | None,
    prior: Prior | None,
) -> list[Hypothesis]:
    """`inputs` is `[batch, freq, time]`, and `network` must be in eval mode.

    Inputs that are no spectrograms have no `centres`, and come warped: `[batch, warps * width, time]`.
    """
    outputs = (
        _warp_search(network, inputs, lengths, config, centres) if config.warps else network(inputs, lengths)
    )
    if prior:
        labels = beam_search(outputs, max(BEAM, config.beam), prior)
    else:
        labels = greedy(outputs) if config.beam == 1 else beam_search(outputs, config.beam)
    return list(map(Hypothesis, labels, (-ctc_loss(outputs, labels)).exp().tolist()))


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
