"""What `Recogniser.recognise` returns. Times are seconds from the start of the recording."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """One word as the model wrote it, with its punctuation. For a model of phones it is a phone."""

    word: str
    start: float
    end: float
    confidence: float
    """From 0 to 1."""


@dataclass(frozen=True, slots=True)
class Segment:
    """Speech between two pauses, or a sentence. Its words are in order, and do not overlap."""

    start: float
    end: float
    text: str
    confidence: float
    words: tuple[Word, ...]
    speaker: str | None = None
    channel: int | None = None
    """Counted from 0. It is None for a mono recording, and where the channels were mixed."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """A recording's text and its segments. `dataclasses.asdict` gives what `--format json` prints."""

    audio: str
    """The file, or an empty string for audio that came from memory."""
    text: str
    segments: tuple[Segment, ...]
    draft: str | None = None
    """If a model wrote `text`, its digest, which shows later whether anyone has corrected it."""
