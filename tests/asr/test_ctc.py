import math
from collections import defaultdict
from itertools import groupby, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from speechada.asr.ctc import beam_search, ctc_loss, greedy
from speechada.training.task import Outputs


def every_label(probabilities):
    totals = defaultdict(float)
    for path in product(range(3), repeat=len(probabilities)):
        label = tuple(symbol for symbol, _ in groupby(path) if symbol)
        totals[label] += math.prod(frame[symbol] for frame, symbol in zip(probabilities, path, strict=True))
    return totals


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_a_wide_beam_and_the_loss_agree_with_every_path_summed(seed, frames):
    logits = torch.randn(1, 6, 3, generator=torch.Generator().manual_seed(seed))
    outputs = Outputs(logits, torch.tensor([frames]))
    totals = every_label(logits[0, :frames].softmax(-1).tolist())
    best = max(totals, key=totals.get)
    assert beam_search(outputs, 100) == [best]
    assert ctc_loss(outputs, [best]).item() == pytest.approx(
        -math.log(totals[best]) / max(1, len(best)), rel=1e-4
    )


def test_the_beam_finds_what_greedy_decoding_misses():
    outputs = Outputs(torch.tensor([[[0.6, 0.4], [0.6, 0.4]]]).log(), torch.tensor([2]))
    assert (greedy(outputs), beam_search(outputs, 2)) == ([()], [(1,)])


def test_an_impossible_alignment_is_not_a_silent_zero():
    assert ctc_loss(Outputs(torch.zeros(1, 2, 3), torch.tensor([2])), [(1, 1)]).isinf().all()
