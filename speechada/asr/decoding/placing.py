"""The frames of each token, by Viterbi alignment: to CTC outputs, or to a decoder's attention."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from speechada.asr.decoding.hypothesis import Place
from speechada.training.batch import Label

_NEVER = -1e4
_LEAD = 3
"""The frames by which attention moves on to a word before that word begins."""


def by_frames(log_probabilities: Tensor, label: Label) -> tuple[Place, ...]:
    """`log_probabilities` is `[time, classes]`. A token's probability is that of its likeliest frame."""
    spans, odds = _spans(log_probabilities, label), log_probabilities.exp().cpu().numpy()
    if spans is None:
        return evenly([0.0] * len(label))
    return tuple(
        Place(start / len(odds), end / len(odds), float(odds[start:end, token].max()))
        for token, (start, end) in zip(label, spans, strict=True)
    )


def by_attention(attention: Tensor, probabilities: Sequence[float]) -> tuple[Place, ...]:
    """`attention` is `[heads, tokens + 2, time]`. Its first and last rows take what is before and after."""
    spread, mean = torch.std_mean(attention, dim=1, keepdim=True)
    scores = ((attention - mean) / spread.clamp(min=1e-8)).mean(0).T
    spans = _spans(
        torch.nn.functional.pad(scores, (1, 0), value=_NEVER), tuple(range(1, scores.shape[1] + 1))
    )
    if spans is None:
        return evenly(probabilities)
    return tuple(
        Place(min(1.0, (start + _LEAD) / len(scores)), min(1.0, (end + _LEAD) / len(scores)), probability)
        for (start, end), probability in zip(spans[1:-1], probabilities, strict=True)
    )


def _spans(scores: Tensor, label: Label) -> list[tuple[int, int]] | None:
    """None if there are too few frames."""
    from torchaudio.functional import forced_align, merge_tokens

    if not label or len(scores) < len(label) + sum(left == right for left, right in pairwise(label)):
        return None
    path, odds = forced_align(scores[None].float().cpu().contiguous(), torch.tensor([label]))
    return [(span.start, span.end) for span in merge_tokens(path[0], odds[0])]


def evenly(probabilities: Sequence[float]) -> tuple[Place, ...]:
    count = len(probabilities)
    return tuple(Place(at / count, (at + 1) / count, each) for at, each in enumerate(probabilities))
