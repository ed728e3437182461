"""NIST's CTM: a line for each word, as sclite and Kaldi read it."""

from pathlib import Path

from speechada.timed.lanes import milliseconds, one_line
from speechada.timed.transcript import Transcript


def write_ctm(transcript: Transcript) -> str:
    name = _field(Path(transcript.audio).stem) or "audio"
    words = (word for segment in transcript.segments for word in segment.words if _field(word.word))
    lines = []
    for word in sorted(words, key=lambda word: word.start):
        start, end = milliseconds(word.start) / 1000, milliseconds(word.end) / 1000
        lines.append(f"{name} 1 {start:.3f} {end - start:.3f} {_field(word.word)} {word.confidence:.3f}\n")
    return "".join(lines)


def _field(text: str) -> str:
    return one_line(text).replace(" ", "_")
