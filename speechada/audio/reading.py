"""Audio files of any rate, depth and channel count, as mono float32 samples at 16 kHz."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from speechada.audio.containers import Container, inspect_container
from speechada.audio.mixing import mixed
from speechada.errors import InputError

SAMPLE_RATE = 16000
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".sph", ".nist", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".au"}
)
"""In lower case. A file is read by its content; suffixes only serve to find audio in folders."""
UNREADABLE_SUFFIXES = frozenset({".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr"})
"""Audio that needs converting first. Folder readers list it too, so that it is reported and not missed."""
MAX_OVERSHOOT = 0.5
"""Seconds by which a segment may run past the end of its file, as in Kaldi."""

_RATES = range(1000, 768001)
_BLOCK_FRAMES = 2**16
_UNKNOWN_FRAMES = 2**62


class AudioError(InputError):
    """`kind` is `missing`, `empty`, `truncated`, `unreadable` or `segment`."""

    def __init__(self, message: str, kind: str = "unreadable") -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class AudioInfo:
    frames: int
    rate: int
    channels: int

    @property
    def duration(self) -> float:
        return self.frames / self.rate


def audio_info(path: Path | str) -> AudioInfo:
    """The length, rate and channel count of a file, which is checked to be whole."""
    with _open(Path(path)) as (_, info):
        return info


def read_audio(
    path: Path | str, start: float = 0.0, stop: float | None = None, channel: int | None = None
) -> np.ndarray:
    """The samples `[time]` from `start` to `stop` seconds: float32, 16 kHz, one channel or a mix."""
    return np.concatenate(list(stream_audio(path, start, stop, channel=channel)))


def stream_audio(
    path: Path | str,
    start: float = 0.0,
    stop: float | None = None,
    block_seconds: float = 30.0,
    channel: int | None = None,
) -> Iterator[np.ndarray]:
    """The samples of `read_audio` in blocks of `block_seconds`, the last one shorter."""
    size = max(1, round(block_seconds * SAMPLE_RATE))
    pending: list[np.ndarray] = []
    held = total = 0
    for piece in _mono_16k(Path(path), start, stop, channel):
        pending.append(piece)
        held += len(piece)
        total += len(piece)
        if held >= size:
            joined = np.concatenate(pending)
            held %= size
            yield from joined[: len(joined) - held].reshape(-1, size)
            pending = [joined[len(joined) - held :]]
    if not total:
        raise AudioError(f"{path} is empty: it is shorter than one sample at {SAMPLE_RATE} Hz", "empty")
    if held:
        yield np.concatenate(pending)


def stream_native(path: Path, start: float = 0.0, stop: float | None = None) -> Iterator[np.ndarray]:
    """Blocks `[time, channel]` at the file's own rate, for checks that resampling would blur."""
    with _open(path) as (sound, info):
        yield from _blocks(path, sound, frame_range(path, info, start, stop))


def frame_range(path: Path, info: AudioInfo, start: float, stop: float | None) -> range:
    """The frames of a segment, which is checked to lie in its file."""
    end = info.duration if stop is None else stop
    if 0 <= start < end <= info.duration + MAX_OVERSHOOT:
        frames = range(round(start * info.rate), min(round(end * info.rate), info.frames))
        if frames:
            return frames
    raise AudioError(
        f"{path} lasts {info.duration:g} s and has no segment from {start:g} to {end:g} s", "segment"
    )


def _mono_16k(path: Path, start: float, stop: float | None, channel: int | None) -> Iterator[np.ndarray]:
    with _open(path) as (sound, info):
        native = _blocks(path, sound, frame_range(path, info, start, stop))
        blocks = mixed(native if channel is None else (block[:, [channel]] for block in native))
        if info.rate == SAMPLE_RATE:
            yield from blocks
            return
        resampler = soxr.ResampleStream(info.rate, SAMPLE_RATE, 1, dtype="float32")
        yield from map(resampler.resample_chunk, blocks)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _blocks(path: Path, sound: soundfile.SoundFile, frames: range) -> Iterator[np.ndarray]:
    # An MP3 frame borrows bits from those before it, so the decoder needs a run-up.
    run_up = min(frames.start, 2 * sound.samplerate) if sound.format == "MP3" else 0
    if not soundfile.SoundFile.seekable(sound):  # GSM and some ADPCM can only be decoded from the start.
        run_up = frames.start
    if frames.start > run_up:
        sound.seek(frames.start - run_up)
    for position in range(0, run_up, _BLOCK_FRAMES):
        sound.read(min(_BLOCK_FRAMES, run_up - position))
    for position in frames[::_BLOCK_FRAMES]:
        wanted = min(_BLOCK_FRAMES, frames.stop - position)
        block = sound.read(wanted, dtype="float32", always_2d=True)
        if len(block) < wanted:
            raise _truncated(path)
        if not np.isfinite(block).all():
            raise AudioError(f"{path} has samples that are not finite (NaN or infinity); export it again")
        yield block


def _truncated(path: Path) -> AudioError:
    return AudioError(f"{path} is truncated: it ends before the length it states; copy it again", "truncated")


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


@contextmanager
def _open(path: Path) -> Iterator[tuple[soundfile.SoundFile, AudioInfo]]:
    container = _inspect(path)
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
            if frames <= 0:
                raise AudioError(f"{path} is empty: it has a header and no samples", "empty")
            if sound.samplerate not in _RATES:
                raise AudioError(f"{path} states a sample rate of {sound.samplerate} Hz, which no speech has")
            yield sound, AudioInfo(frames, sound.samplerate, sound.channels)
    except soundfile.LibsndfileError as error:
        raise AudioError(
            f"{path} is damaged or is not WAV, FLAC, SPHERE, MP3 or Ogg audio "
            f"({error.error_string.rstrip('.')}); if it plays, convert it: ffmpeg -i FILE OUT.flac"
        ) from error


def _inspect(path: Path) -> Container:
    try:
        os.fsencode(path)  # Path.is_file would call a name that the locale cannot spell missing.
        # Opening a pipe or a device could wait for ever.
        if not path.is_file():
            cause = "is not a regular file" if path.exists() else "is missing: there is no such audio file"
            raise AudioError(f"{path} {cause}", "missing")
        if path.suffix.lower() == ".raw":
            raise AudioError(f"{path} is raw audio, which does not state its rate; convert it with sox")
        with path.open("rb") as file:
            container = inspect_container(file)
    except UnicodeEncodeError as error:
        raise AudioError(f"{path} cannot be named in this locale; set PYTHONUTF8=1") from error
    except OSError as error:
        raise AudioError(f"{path} cannot be read: {error.strerror}") from error
    if container.fault:
        raise AudioError(f"{path} {container.fault}", container.kind)
    return container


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
        raise _truncated(path) from error
    raise _truncated(path)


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
        return sum(iter(lambda: len(sound.read(_BLOCK_FRAMES, dtype="int16")), 0))
