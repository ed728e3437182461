"""Decoding with a network that has logits for each frame, under one warp or several."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from speechada.asr.model.decoding.ctc import BLANK, Prior, beam_search, ctc_loss, greedy
from speechada.asr.model.decoding.hypothesis import Bias, Hypothesis, Request
from speechada.asr.model.decoding.prior import BEAM
from speechada.asr.model.decoding.settings import DecodingConfig
from speechada.asr.model.decoding.token_spans import by_frames
from speechada.audio.features.warp import warp
from speechada.training.batch import Label
from speechada.training.padding import valid_mask
from speechada.training.task import Outputs

WORD_BEAM = 32
"""A word is judged only when it ends, so many spellings must live until then."""
WORD_FLOOR = 1e-5
"""Asking a language model is most of the work, so hopeless spellings are dropped before it."""


def search_frames(
    network: nn.Module,
    inputs: Tensor,
    lengths: Tensor,
    config: DecodingConfig,
    centres: Tensor | None,
    prior: Prior | None,
    request: Request,
) -> list[Hypothesis]:
    """`inputs` is `[batch, freq, time]`, and `network` must be in eval mode.

    Inputs that are no spectrograms have no `centres`, and come warped: `[batch, warps * width, time]`.
    """
    outputs = (
        _warp_search(network, inputs, lengths, config, centres) if config.warps else network(inputs, lengths)
    )
    if request.given is not None:
        labels = [request.given]
    else:
        labels = best_labels(outputs, config.beam, prior, request.bias)
    found = map(Hypothesis, labels, (-ctc_loss(outputs, labels)).exp().tolist())
    if not request.timed:
        return list(found)
    return [
        each._replace(spans=by_frames(logits[:length].log_softmax(-1), each.tokens))
        for each, logits, length in zip(found, outputs.logits, outputs.lengths.tolist(), strict=True)
    ]


def best_labels(outputs: Outputs, beam: int, prior: Prior | None, bias: Bias | None) -> list[Label]:
    if bias:
        return beam_search(outputs, max(WORD_BEAM, beam), _biased(prior, bias), WORD_FLOOR)
    if prior:
        return beam_search(outputs, max(BEAM, beam), prior)
    return greedy(outputs) if beam == 1 else beam_search(outputs, beam)


def _biased(prior: Prior | None, bias: Bias) -> Prior:
    def both(prefix: Label, symbol: int) -> float:
        factor = math.exp(bias(prefix, None if symbol == BLANK else symbol))
        return factor * prior(prefix, symbol) if prior else factor

    return both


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
