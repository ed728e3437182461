"""WAV, FLAC, SPHERE, MP3, Ogg and the other formats that libsndfile decodes."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from speechada.audio.containers import Container
from speechada.audio.sound import BLOCK_FRAMES, AudioError, AudioInfo, Sound, truncated

_UNKNOWN_FRAMES = 2**62


@contextmanager
def open_sndfile(path: Path, container: Container) -> Iterator[Sound]:
    try:
        with ExitStack() as stack:
            source: Path | _OpenEnded = path
            if container.zero_size_at is not None:
                source = stack.enter_context(_OpenEnded(path))
                source.size_at = container.zero_size_at
            sound = stack.enter_context(_Sequential(source))
            frames = _flac_frames(path, sound.frames) if sound.format == "FLAC" else sound.frames
            if container.counted_frames is not None:
                frames = _unindexed_mp3_frames(path, container.counted_frames, frames)
            yield Sound(AudioInfo(frames, sound.samplerate, sound.channels), partial(_blocks, path, sound))
    except soundfile.LibsndfileError as error:
        raise AudioError(
            f"{path} is damaged or is not WAV, FLAC, SPHERE, MP3, Ogg, m4a or WebM audio, or a video "
            f"({error.error_string.rstrip('.')}); if it plays, convert it: ffmpeg -i FILE OUT.flac"
        ) from error


def _blocks(path: Path, sound: soundfile.SoundFile, frames: range) -> Iterator[np.ndarray]:
    # An MP3 frame borrows bits from those before it, so the decoder needs a run-up.
    run_up = min(frames.start, 2 * sound.samplerate) if sound.format == "MP3" else 0
    if not soundfile.SoundFile.seekable(sound):  # GSM and some ADPCM can only be decoded from the start.
        run_up = frames.start
    if frames.start > run_up:
        sound.seek(frames.start - run_up)
    for position in range(0, run_up, BLOCK_FRAMES):
        sound.read(min(BLOCK_FRAMES, run_up - position))
    for position in frames[::BLOCK_FRAMES]:
        wanted = min(BLOCK_FRAMES, frames.stop - position)
        block = sound.read(wanted, dtype="float32", always_2d=True)
        if len(block) < wanted:
            raise truncated(path)
        yield block


class _Sequential(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which restarts an MP3 decoder mid-stream."""

    def seekable(self) -> bool:
        return False


class _OpenEnded(io.FileIO):
    """A WAV file whose data size of zero reads as "up to the end of the file"."""

    size_at = 0

    def readinto(self, buffer: Any) -> int:
        position = self.tell()
        count = super().readinto(buffer) or 0
        for offset in range(max(self.size_at, position), min(self.size_at + 4, position + count)):
            memoryview(buffer)[offset - position] = 0xFF
        return count


def _flac_frames(path: Path, stated: int) -> int:
    """A FLAC states its samples and not its bytes, so the proof that it is whole is its last sample."""
    try:
        if stated >= _UNKNOWN_FRAMES:
            return _decoded_length(path, path.stat().st_mtime_ns)
        with _Sequential(path) as sound:
            sound.seek(stated - 1)
            if len(sound.read(1)):
                return stated
    except soundfile.LibsndfileError as error:
        raise truncated(path) from error
    raise truncated(path)


def _unindexed_mp3_frames(path: Path, counted: int, estimated: int) -> int:
    """libsndfile estimates the length from the first frame's bit rate, and never reads past its estimate."""
    two_frames = 2304
    if counted > estimated + two_frames:
        raise AudioError(
            f"{path} is a variable-bit-rate MP3 with no index, of which only a part could be read; "
            "add one: ffmpeg -i FILE -c copy OUT.mp3"
        )
    # The count stops at junk between frames, which the decoder skips, so only decoding gives the length.
    return _decoded_length(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _decoded_length(path: Path, modified: int) -> int:
    """Remembered, so that a long file that states no length is not decoded again for each of its segments."""
    with _Sequential(path) as sound:
        return sum(iter(lambda: len(sound.read(BLOCK_FRAMES, dtype="int16")), 0))
