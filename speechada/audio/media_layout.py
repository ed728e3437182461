"""The outer structure of MP4, Matroska and the other formats that FFmpeg decodes.

FFmpeg reads most of them up to a cut without an error, so the sizes that they state are checked here.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO

from speechada.audio.containers import bytes_at

_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_cut(file: BinaryIO, demuxer: str) -> bool:
    """Whether the file ends before a size that it states. A cut between two unsized parts leaves no trace."""
    size = file.seek(0, io.SEEK_END)
    if demuxer == "mov":
        return _mp4_is_cut(file, size)
    if demuxer == "matroska":
        return any(end > size for _, _, end in _elements(file, size))
    if demuxer == "avi":
        return size < 8 + int.from_bytes(bytes_at(file, 4, 4), "little") < 2**32
    if demuxer == "asf":
        properties = bytes_at(file, 0, 2**16).partition(_ASF_PROPERTIES)[2]
        return size < int.from_bytes(properties[24:32], "little")
    return False


def cluster_offsets(file: BinaryIO) -> list[int]:
    """The places at which a Matroska file can be entered."""
    return [start for name, start, _ in _elements(file, file.seek(0, io.SEEK_END)) if name == _CLUSTER]


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    offset, names = 0, set()
    while len(header := bytes_at(file, offset, 16)) >= 8:
        length, name = int.from_bytes(header[:4]), header[4:8]
        length = int.from_bytes(header[8:]) if length == 1 else length or size - offset
        if length < 8:
            break
        names.add(name)
        offset += length
        # Some phones append data that is no box, and whose "length" means nothing.
        if offset > size and name in (b"moov", b"moof", b"mdat"):
            return True
    # A recorder writes the index last.
    return b"mdat" in names and b"moov" not in names


def _elements(file: BinaryIO, size: int) -> Iterator[tuple[int, int, int]]:
    """The ID, start and end of Matroska's outer elements, and of those in a cluster that states no size."""
    offset, limit = 0, size
    while offset < limit:
        header = bytes_at(file, offset, 12).ljust(12, b"\x80")
        name_width = 9 - header[0].bit_length()
        if name_width > 4 or not header[name_width]:
            return
        width = 9 - header[name_width].bit_length()
        unknown = 2 ** (7 * width) - 1
        name = int.from_bytes(header[:name_width])
        length = int.from_bytes(header[name_width : name_width + width]) & unknown
        content = offset + name_width + width
        yield name, offset, content + (0 if length == unknown else length)
        if name == _SEGMENT and 0 < length < unknown:
            limit = min(size, content + length)
        offset = content if name == _SEGMENT or length == unknown else content + length
