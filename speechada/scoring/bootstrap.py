"""A confidence interval for the difference between two systems, by a paired bootstrap over speakers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from speechada.errors import InputError

RESAMPLES = 10_000
_DRAWS_AT_ONCE = 500_000

Runs = Sequence[Mapping[str, tuple[int, int]]]
"""One `Score.by_speaker()` for each training seed."""


class Interval(NamedTuple):
    """The first system's error rate less the second's, with its 95% interval, in points."""

    difference: float
    low: float
    high: float


def paired_interval(
    first: Runs, second: Runs, seed: int = 0, within: Mapping[str, str] | None = None
) -> Interval:
    """Compare two systems' error rates, each a mean over its runs. Negative means the first is better.

    One speaker's utterances are not independent, so whole speakers are drawn, the same for every run.
    With too few speakers for that, the runs can list utterances, which are drawn `within` their speakers.
    The interval then says nothing of other speakers.
    """
    if not first or not second:
        raise InputError("an interval needs at least one run of each system")
    runs = [*first, *second]
    for run in runs:
        if unpaired := run.keys() ^ runs[0].keys():
            raise InputError(f"speaker {min(unpaired)!r} is not in every run: score all on one test set")
    speakers = sorted(runs[0])
    # Each is [speaker, run].
    errors = np.array([[run[speaker][0] for run in runs] for speaker in speakers], dtype=float)
    lengths = np.array([[run[speaker][1] for run in runs] for speaker in speakers], dtype=float)
    if len(speakers) < 2 or np.count_nonzero(lengths, axis=0).min() < 2:
        raise InputError("an interval over speakers needs at least two speakers with reference transcripts")

    def differences(times_drawn: np.ndarray) -> np.ndarray:
        """From [resample, speaker] to [resample], less those that drew only empty references."""
        drawn_errors, drawn_lengths = times_drawn @ errors, times_drawn @ lengths
        defined = drawn_lengths.all(axis=1)
        rates = 100 * drawn_errors[defined] / drawn_lengths[defined]
        return rates[:, : len(first)].mean(axis=1) - rates[:, len(first) :].mean(axis=1)

    random = np.random.default_rng(seed)
    count = len(speakers)
    rows = max(1, _DRAWS_AT_ONCE // count)
    resampled = []
    names = np.array([within[speaker] if within else "" for speaker in speakers])
    groups = [np.flatnonzero(names == name) for name in np.unique(names)]
    for done in range(0, RESAMPLES, rows):
        draws = np.hstack([random.choice(each, (min(rows, RESAMPLES - done), len(each))) for each in groups])
        resampled.append(differences(np.array([np.bincount(draw, minlength=count) for draw in draws])))
    low, high = np.percentile(np.concatenate(resampled), [2.5, 97.5])
    return Interval(float(differences(np.ones((1, count)))[0]), float(low), float(high))
