"""Where the errors are: by speaker, by confusion and in a few transcripts. Each has a bounded size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mean

from speechada.report.systems import Metric, System, names_speakers
from speechada.scoring.errors import Alignment, Pair

MAX_SPEAKERS = 24
MAX_CONFUSIONS = 8
MAX_TOKENS = 160


@dataclass(frozen=True)
class Speakers:
    split: str
    labels: list[str]
    rows: list[tuple[str, list[float]]]
    """A speaker and each system's figure, by falling gain. Of too many, those at the two ends."""
    count: int
    better: int
    worse: int


@dataclass(frozen=True)
class Confusion:
    said: str | None
    heard: str | None
    before: float
    after: float


@dataclass(frozen=True)
class Span:
    kind: str
    """`correct`, `substituted`, `deleted` or `inserted`."""
    text: str


@dataclass(frozen=True)
class Example:
    why: str
    id: str
    reference: str
    lines: list[tuple[str, int, list[Span]]]
    """Each system's label, count of errors and hypothesis."""
    cut: bool


def speakers(systems: Sequence[System], focus: System, split: str, metric: Metric) -> Speakers | None:
    """Each system's mean over its seeds. Gains are those of `focus` over the first system."""
    if not names_speakers(focus.scores[split][0]):
        return None
    columns = [_figures(system, split, metric) for system in systems]
    gains = {
        name: metric.gain(own - columns[0][name]) for name, own in _figures(focus, split, metric).items()
    }
    names = sorted(gains, key=lambda name: -gains[name])
    if len(names) > MAX_SPEAKERS:
        names = names[: MAX_SPEAKERS // 2] + names[-MAX_SPEAKERS // 2 :]
    return Speakers(
        split,
        [system.label for system in systems],
        [(name, [column[name] for column in columns]) for name in names],
        len(gains),
        better=sum(gain > 1e-9 for gain in gains.values()),
        worse=sum(gain < -1e-9 for gain in gains.values()),
    )


def confusions(before: System, after: System, split: str) -> dict[str, list[Confusion]]:
    """The errors whose counts, as means over seeds, fell most (`rarer`) and rose most (`commoner`)."""

    def counts(system: System) -> dict[Pair, float]:
        seeds = system.scores[split]
        total: Counter[Pair] = sum((each.confusions() for each in seeds), Counter())
        return {pair: count / len(seeds) for pair, count in total.items()}

    old, new = counts(before), counts(after)
    changes = [Confusion(*pair, old.get(pair, 0), new.get(pair, 0)) for pair in old | new]
    changes.sort(key=lambda each: each.after - each.before)
    return {
        "rarer": [each for each in changes[:MAX_CONFUSIONS] if each.after < each.before],
        "commoner": [each for each in changes[::-1][:MAX_CONFUSIONS] if each.after > each.before],
    }


def picks(before: System, after: System, split: str) -> dict[str, str]:
    """The utterances to show, each with the reason. Their ranks are fixed, so the bad shows with the good."""
    old, new = before.scores[split][0].alignments, after.scores[split][0].alignments
    by_gain = sorted(new, key=lambda name: new[name].errors - old[name].errors)
    quarter = len(by_gain) // 4
    ranks = {
        "the largest gain": by_gain[0],
        "the upper quartile of gains": by_gain[quarter],
        "the median gain": by_gain[len(by_gain) // 2],
        "the lower quartile of gains": by_gain[-1 - quarter],
        "the smallest gain or largest loss": by_gain[-1],
        "the most errors left": max(new, key=lambda name: new[name].errors),
    }
    return {
        name: ", and ".join(why for why, picked in ranks.items() if picked == name) for name in ranks.values()
    }


def examples(systems: Sequence[System], focus: System, split: str, metric: Metric) -> list[Example]:
    """From each system's first seed."""
    found = []
    for name, why in picks(systems[0], focus, split).items():
        heard = [(system.label, system.scores[split][0].alignments[name]) for system in systems]
        lines = [(label, each.errors, _spans(each, metric)) for label, each in heard]
        reference = metric.separator.join(heard[0][1].reference[:MAX_TOKENS])
        cut = any(len(each.pairs) > MAX_TOKENS for _, each in heard)
        found.append(Example(why, name, reference, lines, cut))
    return found


def _figures(system: System, split: str, metric: Metric) -> dict[str, float]:
    seeds = [each.by_speaker() for each in system.scores[split]]
    return {
        name: metric.figure(mean(100 * seed[name][0] / length for seed in seeds))
        for name, (_, length) in seeds[0].items()
        if length
    }


def _spans(alignment: Alignment, metric: Metric) -> list[Span]:
    def kind(pair: Pair) -> str:
        said, heard = pair
        if said is None or heard is None:
            return "inserted" if said is None else "deleted"
        return "correct" if said == heard else "substituted"

    return [
        Span(name, metric.separator.join(heard or said or "" for said, heard in pairs))
        for name, pairs in groupby(alignment.pairs[:MAX_TOKENS], kind)
    ]
