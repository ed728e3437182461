import tracemalloc

import numpy as np
import pytest

from speechada.errors import InputError
from speechada.scoring import bootstrap
from speechada.scoring.bootstrap import paired_interval


def run(errors, length=100):
    return {f"s{number}": (int(count), length) for number, count in enumerate(errors)}


def test_many_speakers_give_the_textbook_interval():
    first, second = np.random.default_rng(1).integers(0, 40, (2, 200))
    gaps = first - second
    margin = 1.96 * gaps.std() / np.sqrt(len(gaps))
    interval = paired_interval([run(first)], [run(second)])
    assert interval.difference == pytest.approx(gaps.mean())
    assert interval[1:] == pytest.approx((gaps.mean() - margin, gaps.mean() + margin), abs=0.06 * margin)


def test_systems_and_seeds_are_drawn_with_the_same_speakers():
    """The seeds' mean is 3 below the other system for every speaker, so no draw can give anything else."""
    base, wobble = np.array([10, 40, 70, 25]), np.array([5, -5, 2, 0])
    other = dict(reversed(run(base + 3).items()))
    assert paired_interval([run(base + wobble), run(base - wobble)], [other]) == pytest.approx((-3, -3, -3))


def test_speakers_weigh_by_their_length_and_may_have_none():
    first = {"long": (0, 90), "short": (10, 10), "silent": (0, 0)}
    second = {"long": (0, 90), "short": (0, 10), "silent": (0, 0)}
    assert paired_interval([first], [second]) == pytest.approx((10, 0, 100))


def test_the_seed_decides_the_draws():
    first, second = ([run(errors, 997)] for errors in np.random.default_rng(2).integers(0, 900, (2, 12)))
    assert (
        paired_interval(first, second, 1)
        == paired_interval(first, second, 1)
        != paired_interval(first, second)
    )


def test_memory_does_not_grow_with_speakers_times_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 1000)
    runs = [run(np.arange(10_000) % 7)]
    tracemalloc.start()
    paired_interval(runs, runs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # All draws at once would take 80 MB.


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([], [run([1, 2])], "at least one run"),
        ([run([1, 2])], [run([1, 2, 3])], "'s2' is not in every run"),
        ([run([1])], [run([2])], "at least two speakers"),
    ],
)
def test_what_has_no_interval_is_refused(first, second, message):
    with pytest.raises(InputError, match=message):
        paired_interval(first, second)


def test_utterances_drawn_within_speakers_keep_each_speakers_share():
    within = {f"{speaker}{take}": speaker for speaker in "ab" for take in range(20)}
    first = {name: (int(speaker == "a"), 1) for name, speaker in within.items()}
    second = dict.fromkeys(within, (0, 1))
    assert paired_interval([first], [second], within=within) == (50, 50, 50)
    assert paired_interval([first], [second]).low < 40
