"""Long recordings as pieces of a size that a recogniser can take, cut at pauses."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from speechada.audio.reading import SAMPLE_RATE, read_audio, stream_audio

WHOLE_SECONDS = 30.0
"""Anything up to this length is heard in one piece."""

_SHORTEST, _LONGEST = 2 * SAMPLE_RATE, 10 * SAMPLE_RATE
_BLOCK = SAMPLE_RATE // 50
_PAUSE_BLOCKS = 15


class Stretch(Protocol):
    """A part of an audio file, in seconds. An utterance is one."""

    @property
    def audio(self) -> Path: ...
    @property
    def start(self) -> float: ...
    @property
    def stop(self) -> float | None: ...
    @property
    def duration(self) -> float: ...


def pieces(stretch: Stretch) -> Iterator[np.ndarray]:
    """The stretch's samples, all of them and in order, in bounded memory."""
    if stretch.duration <= WHOLE_SECONDS:
        yield read_audio(stretch.audio, stretch.start, stretch.stop)
        return
    held = np.zeros(0, np.float32)
    for block in stream_audio(stretch.audio, stretch.start, stretch.stop):
        held = np.concatenate([held, block])
        while len(held) > _LONGEST + _SHORTEST:
            cut = _SHORTEST + _quietest(held[_SHORTEST:_LONGEST])
            yield held[:cut]
            held = held[cut:]
    yield held


def _quietest(samples: np.ndarray) -> int:
    energy = samples.reshape(-1, _BLOCK).var(axis=1)
    start = np.convolve(energy, np.ones(_PAUSE_BLOCKS), "valid").argmin()
    return int(start + _PAUSE_BLOCKS // 2) * _BLOCK
