"""Times for a transcript that has none, however long the recording, and what does not match it.

The model first transcribes the recording. Its text is matched with the user's, phrase by phrase, and only
then is each matching clip aligned. Time and memory so grow as they do in transcription.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from speechada.asr.listening import Heard, Listener, name_of
from speechada.asr.units import Units
from speechada.audio.pieces import WHOLE_SECONDS, pieces_at
from speechada.audio.speech import Span
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.text.matching import Phrase, letters, match
from speechada.text.numbers import spelled_like
from speechada.text.words import ends_sentence, word_spans
from speechada.timed.transcript import Segment, Transcript, Word

logger = logging.getLogger(__name__)

MOST_CHARACTERS = 1_000_000
"""About twenty hours of speech."""
_PAUSE = 0.25
_SHOWN = 200
_LABEL = regex.compile(r"^\p{Lu}[\w.]*(?: \w+)?:(?=[ \t])", regex.MULTILINE)
"""A colon may be a letter, so these are only named."""


class Clip(NamedTuple):
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Matched:
    clips: list[Clip]
    unwritten: list[Clip]
    """Speech that is not in the transcript, with what the model heard."""
    unspoken: list[Clip]
    """Text that is not in the speech, at the time where it would have been."""

    def left_out(self) -> list[str]:
        """A line for each mismatch, in the order of the recording."""
        lines = [
            (c.start, f"{c.start:.1f} to {c.end:.1f} s is not in the text; heard: ", c.text)
            for c in self.unwritten
        ]
        lines += [
            (c.start, f"text that was not heard, near {c.start:.1f} s: ", c.text) for c in self.unspoken
        ]
        return [lead + _shortened(text) for _, lead, text in sorted(lines)]


class _Spoken(NamedTuple):
    piece: int
    span: Span
    phrase: Phrase


def find_clips(listener: Listener, utterance: Utterance, text: str) -> Matched:
    """Cut the utterance and its text into clips that belong together. Lines of `text` guide the cuts."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The transcript of {name_of(utterance)} has {len(text):,} characters, and the limit is "
            f"{MOST_CHARACTERS:,}. Divide the recording."
        )
    if len(labels := _LABEL.findall(text)) > 1:
        logger.warning(
            "%d lines of the transcript of %s start like %r, and that is taken as said; "
            "if these are speakers' names, remove them",
            *(len(labels), name_of(utterance), labels[0]),
        )
    card = replace(listener.card, decoding=replace(listener.card.decoding, beam=1, warps=[]))
    return _matched(next(replace(listener, card=card).hear([utterance], timed=True)), text, card.units)


def _matched(heard: Sequence[Heard], text: str, units: Units) -> Matched:
    spoken, spans = list(_phrases(heard)), word_spans(text)
    breaks = {
        number
        for number, (before, after) in enumerate(pairwise(spans), 1)
        if "\n" in text[before[1] : after[0]] or ends_sentence(text[before[0] : before[1]])
    }
    words = [text[start:end] for start, end in spans]
    if units.kind == "characters":
        words = [units.rule.without_tags(word) for word in words]
    guesses = "\n".join(each.phrase.text for each in spoken)
    if units.numbers:
        guesses = spelled_like(guesses, text, units.numbers)
    phrases = [
        each.phrase._replace(text=line) for each, line in zip(spoken, guesses.split("\n"), strict=False)
    ]
    found = match(phrases, words, breaks)
    matched, spent, last = Matched([], [], []), 0, heard[0].span[0]

    def skip_to(word: int) -> None:
        if letters("".join(words[spent:word])):
            matched.unspoken.append(Clip(last, last, text[spans[spent][0] : spans[word - 1][1]]))

    for run in _runs(spoken, found):
        start, end = spoken[run[0]].span[0], spoken[run[-1]].span[1]
        said = range(found[run[0]].start, found[run[-1]].stop) if run[0] in found else range(0)
        if said:
            skip_to(said.start)
            matched.clips.append(Clip(start, end, text[spans[said.start][0] : spans[said.stop - 1][1]]))
            spent, last = said.stop, end
        elif guess := " ".join(spoken[number].phrase.text for number in run).strip():
            matched.unwritten.append(Clip(start, end, guess))
    skip_to(len(spans))
    return matched


def align(listener: Listener, utterance: Utterance, text: str) -> Transcript:
    """A short recording is taken to say its whole text, unless most of that is found in a part of it."""
    matched = find_clips(listener, utterance, text)
    if utterance.duration <= WHOLE_SECONDS and 2 * sum(len(clip.text) for clip in matched.clips) < len(text):
        logger.warning(
            "the model hears little of this text in %s, so the times are doubtful", name_of(utterance)
        )
        matched = Matched([Clip(utterance.start, utterance.start + utterance.duration, text)], [], [])
    if not matched.clips:
        written = "phones" if listener.card.units.kind == "phones" else "script"
        raise InputError(
            f"The model hears none of this text in {name_of(utterance)}. Check that they belong together, "
            f"and that the model writes the text's {written}."
        )
    if lines := matched.left_out():
        logger.warning("these parts of %s are left out:\n  %s", name_of(utterance), "\n  ".join(lines))
    normalise = listener.normaliser([utterance])
    pieces = pieces_at(
        utterance, [(clip.start, clip.end) for clip in matched.clips], listener.card.trim_silence
    )
    segments: list[Segment] = []
    for piece, clip in zip(pieces, matched.clips, strict=True):
        segments += listener.place(piece, clip.text, normalise, utterance.speaker)
    return Transcript(str(utterance.audio), " ".join(each.text for each in segments), tuple(segments))


def _phrases(heard: Sequence[Heard]) -> Iterator[_Spoken]:
    """Each piece, divided at its pauses and its sentences. The spans of its phrases fill it."""
    last = 0.0
    for number, piece in enumerate(heard):
        groups: list[list[Word]] = []
        for segment in piece.segments:
            for word in segment.words:
                if word is segment.words[0] or word.start - groups[-1][-1].end >= _PAUSE:
                    groups.append([])
                groups[-1].append(word)
        if not groups and piece.span[1] > piece.span[0]:
            groups = [[Word("", *piece.span, 0.0)]]
        middles = [(left[-1].end + right[0].start) / 2 for left, right in pairwise(groups)]
        for group, span in zip(groups, pairwise([piece.span[0], *middles, piece.span[1]]), strict=False):
            yield _Spoken(number, span, Phrase(" ".join(word.word for word in group), group[0].start - last))
            last = group[-1].end


def _runs(spoken: Sequence[_Spoken], found: dict[int, range]) -> Iterator[list[int]]:
    """Neighbours within a piece that all lack a match, or whose words follow on from one another."""
    skips = 0

    def kind(number: int) -> tuple[int, bool, int]:
        nonlocal skips
        skips += number in found and number - 1 in found and found[number - 1].stop != found[number].start
        return spoken[number].piece, number in found, skips

    return (list(run) for _, run in groupby(range(len(spoken)), key=kind))


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}"
