"""A transcript laid out for ELAN and Praat, where a tier's intervals have a length and cannot overlap."""

import re
from dataclasses import dataclass, field

from speechada.timed.transcript import Segment, Transcript

Interval = tuple[int, int, str]
"""Start and end in milliseconds, and text."""

SEGMENT_TIER = "transcript"
WORD_TIER = "words"

# XML has no way to write most control characters.
_BLANKS = re.compile(r"[\s\x00-\x1f\ufffe\uffff]+")


@dataclass(slots=True)
class Lane:
    """A tier of segments and the tier of their words."""

    segment_tier: str
    word_tier: str
    segments: list[Interval] = field(default_factory=list)
    words: list[Interval] = field(default_factory=list)


def one_line(text: str) -> str:
    return _BLANKS.sub(" ", text).strip()


def milliseconds(seconds: float) -> int:
    return max(0, round(1000 * float(seconds)))


def lay_out(transcript: Transcript) -> list[Lane]:
    """One lane, and more only for segments that overlap."""
    lanes = [Lane(SEGMENT_TIER, WORD_TIER)]
    for segment in sorted(transcript.segments, key=lambda segment: segment.start):
        start = milliseconds(segment.start)
        end = max(milliseconds(segment.end), start + max(1, len(segment.words)))
        lane = next((lane for lane in lanes if not lane.segments or lane.segments[-1][1] <= start), None)
        if lane is None:
            lane = Lane(f"{SEGMENT_TIER} overlap {len(lanes)}", f"{WORD_TIER} overlap {len(lanes)}")
            lanes.append(lane)
        lane.segments.append((start, end, one_line(segment.text)))
        lane.words += _words(segment, start, end)
    return lanes


def _words(segment: Segment, start: int, end: int) -> list[Interval]:
    """Each inside its segment and after the last, and at least a millisecond long."""
    words = []
    for index, word in enumerate(segment.words):
        latest = end - (len(segment.words) - 1 - index)
        first = min(max(milliseconds(word.start), start), latest - 1)
        start = min(max(milliseconds(word.end), first + 1), latest)
        words.append((first, start, one_line(word.word)))
    return words
