"""The sound track of a file as FFmpeg opens it, with no way from there to another file or to the network."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from speechada.audio.sound import AudioError
from speechada.errors import InputError
from speechada.extras import require

CONVERT = "if it plays, convert it: ffmpeg -i FILE OUT.flac"


def load_av(path: Path) -> Any:
    try:
        return require("av", "media", str(path))
    except InputError as error:
        raise AudioError(str(error)) from None


@contextmanager
def open_track(path: Path, demuxer: str, skipped: range = range(0)) -> Iterator[Any]:
    """The default audio stream, or else the first. FFmpeg is not shown the bytes in `skipped`."""
    av = load_av(path)
    options = {"format_whitelist": demuxer, "protocol_whitelist": "none"}
    try:
        with (
            _Bytes(path, skipped) as file,
            av.open(file, "r", format=demuxer, container_options=options, metadata_errors="replace") as media,
        ):
            if not media.streams.audio:
                raise AudioError(f"{path} has no sound track; name the recording that has the sound", "empty")
            tracks = [track for track in media.streams.audio if track.codec_context is not None]
            if not tracks:
                raise AudioError(f"{path} has sound in a codec that cannot be decoded; export it as WAV")
            yield max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))
    except av.FFmpegError as error:
        raise AudioError(f"{path} is damaged ({error.strerror}); {CONVERT}") from error
    except OSError as error:
        raise AudioError(f"{path} cannot be read: {error.strerror}") from error


class _Bytes(io.RawIOBase):
    """A file without its name, in which FFmpeg would see a protocol, and without a range of its bytes."""

    def __init__(self, path: Path, skipped: range) -> None:
        self._file, self._skipped = io.FileIO(path), skipped

    def read(self, size: int = -1) -> bytes:
        if self._skipped:
            if self.tell() == self._skipped.start:
                self._file.seek(self._skipped.stop)
            elif self.tell() < self._skipped.start:
                size = min(size, self._skipped.start - self.tell())
        return self._file.read(size)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self._skipped

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, OverflowError):  # A damaged file can point anywhere.
            return -1

    def tell(self) -> int:
        return self._file.tell()

    def __exit__(self, *_: object) -> None:
        self._file.close()
