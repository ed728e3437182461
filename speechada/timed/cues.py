"""Segments as subtitles that can be read at a glance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from speechada.text.sentences import can_break
from speechada.timed.lanes import one_line
from speechada.timed.transcript import Segment

LINE_WIDTH = 42
MAX_SECONDS = 7.0

_ENDS_CLAUSE = tuple(",;:?!…，。、？！؟।")


@dataclass(frozen=True, slots=True)
class Cue:
    start: float
    end: float
    lines: tuple[str, ...]


def cues(segment: Segment) -> Iterator[Cue]:
    """At most two lines and `MAX_SECONDS` each, as far as the word times allow."""
    if pieces := word_pieces(segment):
        yield from _split(segment, pieces, 0, len(pieces))


def word_pieces(segment: Segment) -> list[str]:
    """The text cut before each word. Some scripts have no spaces, so the words cannot just be joined."""
    text = one_line(segment.text)
    if not text or not segment.words:
        return [text] if text else []
    starts, position = [], 0
    for word in segment.words:
        if (found := text.find(one_line(word.word), position)) < 0:
            return [text]
        starts.append(found)
        position = found + len(one_line(word.word))
    return [text[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], len(text)], strict=True)]


def can_cut(pieces: list[str], place: int) -> bool:
    """Whether a cue may start with that piece. Where a piece is a letter, the next ones tell too."""
    before = pieces[place - 1]
    return not before or can_break(before + "".join(pieces[place : place + 3]), len(before))


def _split(segment: Segment, pieces: list[str], first: int, last: int) -> Iterator[Cue]:
    words = segment.words
    start = words[first].start if first else segment.start
    end = words[last - 1].end if last < len(pieces) else segment.end
    lines = _wrapped("".join(pieces[first:last]).strip())
    fits = len(lines) <= 2 and max(map(_width, lines)) <= LINE_WIDTH and end - start <= MAX_SECONDS
    places = [p for p in range(first + 1, last) if start < words[p - 1].end and words[p].start < end]
    places = [place for place in places if not fits and can_cut(pieces, place)]
    if not places:
        yield Cue(start, end, lines)
        return

    def merit(place: int) -> float:
        pause = min(words[place].start - words[place - 1].end, 1.0)
        off_centre = abs((place - first) / (last - first) - 0.5)
        before = pieces[place - 1]
        # A segment is at most one sentence, so a full stop inside it is an abbreviation's.
        if before.rstrip().endswith("."):
            return -0.3 - off_centre
        ends_clause = before.rstrip().endswith(_ENDS_CLAUSE)
        return 0.3 * ends_clause + 0.3 * before.endswith(" ") + 0.4 * pause - off_centre

    place = max(places, key=merit)
    yield from _split(segment, pieces, first, place)
    yield from _split(segment, pieces, place, last)


def _wrapped(text: str) -> tuple[str, ...]:
    """Lines of about one length, broken only at spaces."""
    count = math.ceil(_width(text) / LINE_WIDTH)
    spaces = [place for place, character in enumerate(text[: 2 * LINE_WIDTH]) if character == " "]
    if count < 2 or not spaces:
        return (text,)
    if count > 2:
        lines = [""]
        for word in text.split(" "):
            if lines[-1] and _width(f"{lines[-1]} {word}") > LINE_WIDTH:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        return tuple(lines)
    place = min(spaces, key=lambda place: max(_width(text[:place]), _width(text[place + 1 :])))
    return text[:place], text[place + 1 :]


def _width(text: str) -> int:
    """A Chinese character takes two columns, and a combining accent none."""
    from rich.cells import cell_len

    return cell_len(text)
