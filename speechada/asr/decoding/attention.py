"""Beam search for a decoder that writes one token after another."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from speechada.asr.decoding.hypothesis import Bias, Hypothesis
from speechada.training.batch import Label

Advance = Callable[[Tensor, Tensor, Tensor | None], Tensor]
"""Continue these rows with these tokens, and give the next log probabilities, `[rows, vocabulary]`.

The third argument is the items that remain, by their former positions, if any have left.
"""

_LOOP_REPEATS = 3
_LOOP_TOKENS = 12
_LOOP_TOKENS_PER_SECOND = 4
"""People repeat themselves too. It is a loop once the repeats alone would fill the clip."""
_BIASED_CANDIDATES, _NEGLIGIBLE = 48, 12.0
"""A bias can lift a token from this far down, by rank and by log probability."""


def search(
    first: Tensor,
    advance: Advance,
    end: int,
    width: int,
    limits: Sequence[int],
    seconds: Sequence[float],
    bias: Bias | None = None,
) -> list[Hypothesis]:
    """The likeliest tokens for each item. `first` is the first log probabilities, `[batch, classes]`.

    Length is not rewarded, since that breeds loops. An item ends at its limit of tokens, or at a loop, of
    which one copy is left. It then has no confidence.
    """
    best = [(-math.inf, Hypothesis((), 0.0))] * len(first)
    items = list(range(len(first)))
    beams: list[list[tuple[Label, float]]] = [[((), 0.0)] for _ in items]
    scores = first
    count = min(max(_BIASED_CANDIDATES, width + 1), first.shape[-1]) if bias else width + 1
    while True:
        values, tokens = (part.view(len(items), -1, count).tolist() for part in scores.topk(count))
        kept, grown, rows = [], [], []
        for place, item in enumerate(items):
            candidates = [
                (total + value, beam, token)
                for beam, (_, total) in enumerate(beams[place])
                for value, token in zip(values[place][beam], tokens[place][beam], strict=True)
            ]
            if bias:
                least = max(candidates)[0] - _NEGLIGIBLE
                candidates = [
                    (total + bias(beams[place][beam][0], None if token == end else token), beam, token)
                    for total, beam, token in candidates
                    if total > least
                ]
            alive: list[tuple[Label, float, int]] = []
            for total, beam, token in sorted(candidates, reverse=True)[:width]:
                label = beams[place][beam][0]
                if total <= best[item][0]:
                    break
                longer = (*label, token)
                cut = without_loop(longer, max(_LOOP_TOKENS, _LOOP_TOKENS_PER_SECOND * seconds[item]))
                if token == end:
                    best[item] = total, Hypothesis(label, math.exp(min(0, total) / len(longer)))
                elif len(cut) < len(longer) or len(longer) >= limits[item]:
                    best[item] = total, Hypothesis(cut, 0.0)
                else:
                    alive.append((longer, total, place * len(beams[place]) + beam))
            if alive:
                alive += [(alive[0][0], -math.inf, alive[0][2])] * (width - len(alive))
                kept.append(place)
                grown.append([(label, total) for label, total, _ in alive])
                rows += [row for _, _, row in alive]
        if not kept:
            return [hypothesis for _, hypothesis in best]
        remaining = torch.tensor(kept, device=first.device) if len(kept) < len(items) else None
        items, beams = [items[place] for place in kept], grown
        last = [label[-1] for each in beams for label, _ in each]
        scores = advance(
            torch.tensor(rows, device=first.device), torch.tensor(last, device=first.device), remaining
        )


def without_loop(label: Label, fewest: float) -> Label:
    """If `label` ends in `fewest` tokens or more of one phrase, over and over, leave one copy of it."""
    if len(label) < fewest:
        return label
    for period in range(1, len(label) // _LOOP_REPEATS + 1):
        start = len(label) - period
        while start and label[start - 1] == label[start - 1 + period]:
            start -= 1
        if len(label) - start >= max(fewest, _LOOP_REPEATS * period):
            return label[: start + period]
    return label
