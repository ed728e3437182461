import pytest

from benchmarks.timing import Timings, overhead


def test_overhead_is_not_swayed_by_going_first_or_by_one_stall():
    work = [1.0, 2.0, 3.0, 1.5, 2.5, 0.5]
    whole = [each * (1.3 if turn % 2 else 1) for turn, each in enumerate(work)]
    bare = [0.96 * each * (1 if turn % 2 else 1.3) for turn, each in enumerate(work)]
    whole[3] *= 5
    assert overhead(Timings(whole), Timings(bare)) == pytest.approx(0.04)
