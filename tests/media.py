"""Compressed audio and video, as phones and browsers write them."""

from pathlib import Path

import av
import numpy as np

_CODECS = {
    ".webm": "libopus",
    ".wma": "wmav2",
    ".mpg": "mp2",
    ".avi": "pcm_s16le",
}
_PICTURES = {".mp4": "mpeg4", ".mov": "mpeg4", ".mkv": "mpeg4", ".avi": "mpeg4", ".mpg": "mpeg2video"}
_PICTURE_RATE = 25


def encode(path, samples, rate=16000, *, codec=None, start=0.0, gap=None, tracks=(), default=0, options=None):
    """Write `samples`, `[time]` or `[time, 2]`, in the format of the suffix. A video's suffix gets a picture.

    The sound begins at `start` seconds, and `gap` is the time and the length of a jump in its timestamps.
    `tracks` are further sound tracks. With None for `samples`, a video has no sound.
    """
    path = Path(path)
    sounds = [np.asarray(each, np.float32) for each in (samples, *tracks) if each is not None]
    # FFmpeg would round an MP4's length up to a millisecond.
    exact = {"movie_timescale": str(rate)} if path.suffix in (".m4a", ".mp4", ".mov") else {}
    with av.open(str(path), "w", container_options=exact | (options or {})) as file:
        picture = None
        if path.suffix in _PICTURES:
            picture = file.add_stream(_PICTURES[path.suffix], _PICTURE_RATE, width=32, height=32)
        streams = [_add_sound(file, codec or _CODECS.get(path.suffix, "aac"), rate, each) for each in sounds]
        if tracks:
            streams[default].disposition = av.stream.Disposition.default.value
        packets = []
        for stream, sound in zip(streams, sounds, strict=True):
            interleaved = np.ascontiguousarray(sound).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=stream.layout.name)
            frame.sample_rate, frame.pts = rate, 0
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                shift = start + (gap[1] if gap and packet.pts * packet.time_base >= gap[0] else 0)
                packet.pts = packet.dts = packet.pts + round(shift / packet.time_base)
                packets.append(packet)
        if picture:
            black = av.VideoFrame.from_ndarray(np.zeros((48, 32), np.uint8), format="yuv420p")
            for number in range(round(_PICTURE_RATE * (len(sounds[0]) / rate if sounds else 1))):
                black.pts = number
                packets += picture.encode(black)
            packets += picture.encode(None)
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _add_sound(file, codec, rate, sound):
    channels = 1 if sound.ndim == 1 else sound.shape[1]
    rate = 48000 if codec == "libopus" else rate  # The encoder resamples to it.
    stream = file.add_stream(codec, rate, layout=("mono", "stereo")[channels - 1])
    stream.bit_rate = 64000 * channels
    if codec == "aac":
        stream.codec_context.options = {"aac_coder": "fast"}
    return stream
