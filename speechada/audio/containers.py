"""What an audio file's own header promises.

libsndfile reads most truncated files short without an error, so the promise is compared with the file here.
"""

import io
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

_LARGEST_OGG_PAGE = 65307
_MP3_KBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_SIGNATURES = {
    "mov": rb"....(ftyp|moov|mdat)|\0...(wide|free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "amr": rb"#!AMR(-WB)?\n",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "avi": rb"RIFF....AVI ",
    "flv": rb"FLV\x01",
    "mpeg": rb"\0\0\x01\xba",
    "mpegts": rb"(G.{187}){4}|(....G.{187}){4}",
}
"""By FFmpeg's name. It is never left to guess, since it also knows playlists, which name other files."""


@dataclass(frozen=True, slots=True)
class Container:
    fault: str | None = None
    """Why the file cannot be read whole, as the end of a sentence that starts with its name."""
    kind: str = "unreadable"
    zero_size_at: int | None = None
    """Offset of a WAV data size that a streaming writer left at zero, which libsndfile takes literally."""
    counted_frames: int | None = None
    """Length of an MP3 that does not state it, for which libsndfile only has an estimate."""
    demuxer: str | None = None
    """FFmpeg's name for a format that libsndfile does not know."""


def inspect_container(file: BinaryIO) -> Container:
    size = file.seek(0, io.SEEK_END)
    head = bytes_at(file, 0, 12)
    if size == 0:
        return Container("is empty (0 bytes)", "empty")
    if head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:] == b"WAVE":
        return _chunks(file, size, ">" if head[:4] == b"RIFX" else "<", b"data")
    if head[:4] == b"FORM" and head[8:] in (b"AIFF", b"AIFC"):
        return _chunks(file, size, ">", b"SSND")
    if head.startswith(b"NIST_1A"):
        return _sphere(file, size)
    if head.startswith(b"OggS"):
        return _ogg(file, size)
    opening = bytes_at(file, 0, 1024)
    for demuxer, signature in _SIGNATURES.items():
        if re.match(signature, opening, re.DOTALL):
            return Container(demuxer=demuxer)
    return _mp3(file, size)


def bytes_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _truncated(evidence: str) -> Container:
    return Container(f"is truncated: {evidence}; copy it again", "truncated")


def _promise(promised: int, present: int) -> Container:
    if present >= promised:
        return Container()
    return _truncated(f"its header promises {promised:,} bytes of audio and {present:,} are there")


def _chunks(file: BinaryIO, size: int, order: str, samples_chunk: bytes) -> Container:
    offset, long_length = 12, None
    while len(header := bytes_at(file, offset, 8)) == 8 and any(header):
        name, length = struct.unpack(f"{order}4sI", header)
        offset += 8
        if name == b"ds64":
            long_length = int.from_bytes(bytes_at(file, offset + 8, 8), "little")
        if name == samples_chunk:
            if long_length is not None:
                return _promise(long_length, size - offset)
            # A writer to a pipe cannot go back, and leaves a size near 2 GiB, near 4 GiB or of zero.
            if abs(length - 2**31) <= 2**24 or length >= 2**32 - 2**16:
                return Container()
            (outer,) = struct.unpack(f"{order}I", bytes_at(file, 4, 4))
            if length == 0 and outer + 8 != size:
                return Container(zero_size_at=offset - 4)
            return _promise(length, size - offset)
        offset += length + length % 2
    return _truncated("it ends inside its header") if len(header) < 8 else Container()


def _sphere(file: BinaryIO, size: int) -> Container:
    stated = bytes_at(file, 8, 8).strip()
    header_size = int(stated) if stated.isdigit() else 1024
    if size < header_size:
        return _truncated("it ends inside its header")
    header = bytes_at(file, 0, header_size).partition(b"end_head")[0]
    if re.search(rb"^sample_coding .*shorten", header, re.MULTILINE):
        return Container(
            "is shorten-compressed SPHERE, which cannot be read; convert it: sph2pipe -f wav FILE OUT.wav"
        )
    promised = 1
    for name, default in ((b"sample_count", 0), (b"sample_n_bytes", 1), (b"channel_count", 1)):
        found = re.search(rb"^%b +-\w+ +(\d{1,18})" % name, header, re.MULTILINE)
        promised *= int(found[1]) if found else default
    return _promise(promised, size - header_size)


def _ogg(file: BinaryIO, size: int) -> Container:
    tail = bytes_at(file, max(0, size - _LARGEST_OGG_PAGE), _LARGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    ends_stream = len(page) > 27 and page[5] & 4
    if ends_stream and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]]):
        return Container()
    return _truncated("the last page of its Ogg stream is missing")


def _mp3(file: BinaryIO, size: int) -> Container:
    offset = 0
    while (tag := bytes_at(file, offset, 10)).startswith(b"ID3") and len(tag) == 10:
        offset += 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    first = bytes_at(file, offset, 64)
    if re.match(rb"\xff[\xf0\xf1\xf8\xf9]", first):  # Bare AAC has the tags and the sync word of an MP3.
        return Container(demuxer="aac")
    if _mp3_frame(first) is None:
        return Container()
    if index := re.search(rb"(?:Xing|Info)\0\0\0(.)....(....)", first, re.DOTALL):
        states_frames_and_bytes = index[1][0] & 3 == 3
        # Some encoders count the tags among the bytes. Decoding finds what this leniency lets through.
        return _promise(int.from_bytes(index[2]), size) if states_frames_and_bytes else Container()
    frames = 0
    while (frame := _mp3_frame(bytes_at(file, offset, 4))) and offset + frame[0] <= size:
        offset += frame[0]
        frames += frame[1]
    return Container(counted_frames=frames)


def _mp3_frame(header: bytes) -> tuple[int, int] | None:
    """The bytes and the samples of the MPEG layer III frame that starts with `header`."""
    if len(header) < 4 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return None
    version, rate_index = header[1] >> 3 & 3, header[2] >> 2 & 3
    kbits = _MP3_KBITS[version == 3][header[2] >> 4]
    if version == 1 or rate_index == 3 or not kbits:
        return None
    rate = (44100, 48000, 32000)[rate_index] // {3: 1, 2: 2, 0: 4}[version]
    samples = 1152 if version == 3 else 576
    return samples * kbits * 125 // rate + (header[2] >> 1 & 1), samples
