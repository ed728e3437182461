"""A transcript laid out for ELAN and Praat, where a tier's intervals have a length and cannot overlap."""

import re
from dataclasses import dataclass, field

from speechada.text.printing import without_codes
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
    speaker: str = ""
    segments: list[Interval] = field(default_factory=list)
    words: list[Interval] = field(default_factory=list)


def one_line(text: str) -> str:
    return _BLANKS.sub(" ", without_codes(text) if "\x1b" in text else text).strip()


def milliseconds(seconds: float) -> int:
    return max(0, round(1000 * float(seconds)))


def voice(segment: Segment) -> str:
    """What a tier or a cue calls the segment's speaker. One who is unknown goes by the channel."""
    if name := one_line(segment.speaker or ""):
        return name
    return "" if segment.channel is None else f"channel {chr(ord('A') + segment.channel)}"


def lay_out(transcript: Transcript) -> list[Lane]:
    """A lane for each speaker, and more only where one speaker's segments overlap."""
    lanes: list[Lane] = []
    for segment in sorted(transcript.segments, key=lambda segment: segment.start):
        start = milliseconds(segment.start)
        end = max(milliseconds(segment.end), start + max(1, len(segment.words)))
        speaker = voice(segment)
        free = (lane for lane in lanes if lane.speaker == speaker and lane.segments[-1][1] <= start)
        if (lane := next(free, None)) is None:
            lanes.append(lane := _new_lane(speaker, lanes))
        lane.segments.append((start, end, one_line(segment.text)))
        lane.words += _words(segment, start, end)
    return lanes or [_new_lane("", [])]


def _new_lane(speaker: str, lanes: list[Lane]) -> Lane:
    taken = {name for lane in lanes for name in (lane.segment_tier, lane.word_tier)}
    number = 0
    while True:
        overlap = f" overlap {number}" if number else ""
        if speaker:
            lane = Lane(speaker + overlap, f"{speaker}{overlap} - {WORD_TIER}", speaker)
        else:
            lane = Lane(SEGMENT_TIER + overlap, WORD_TIER + overlap)
        if not taken & {lane.segment_tier, lane.word_tier}:
            return lane
        number += 1


def _words(segment: Segment, start: int, end: int) -> list[Interval]:
    """Each inside its segment and after the last, and at least a millisecond long."""
    words = []
    for index, word in enumerate(segment.words):
        latest = end - (len(segment.words) - 1 - index)
        first = min(max(milliseconds(word.start), start), latest - 1)
        start = min(max(milliseconds(word.end), first + 1), latest)
        words.append((first, start, one_line(word.word)))
    return words
