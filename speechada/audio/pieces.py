"""Long recordings as pieces of a size that a recogniser can take, cut at pauses."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from speechada.audio.levels import sounding
from speechada.audio.reading import SAMPLE_RATE, stream_audio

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
    def channel(self) -> int | None: ...


def pieces(stretch: Stretch, without_silence: bool = False) -> Iterator[np.ndarray]:
    """The stretch's samples in order and in bounded memory: all of them, or all but digital silence."""
    held, is_long = np.zeros(0, np.float32), False
    for block in stream_audio(stretch.audio, stretch.start, stretch.stop, channel=stretch.channel):
        held = np.concatenate([held, block[sounding(block)] if without_silence else block])
        is_long = is_long or len(held) > WHOLE_SECONDS * SAMPLE_RATE
        while is_long and len(held) > _LONGEST + _SHORTEST:
            cut = _SHORTEST + _quietest(held[_SHORTEST:_LONGEST])
            yield held[:cut]
            held = held[cut:]
    yield held


def _quietest(samples: np.ndarray) -> int:
    energy = samples.reshape(-1, _BLOCK).var(axis=1)
    start = np.convolve(energy, np.ones(_PAUSE_BLOCKS), "valid").argmin()
    return int(start + _PAUSE_BLOCKS // 2) * _BLOCK
