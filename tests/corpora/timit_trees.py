"""Small TIMIT trees in the layouts that copies of the corpus have. The audio is one tone to a phone."""

import io
import wave
import zlib
from pathlib import Path

import numpy as np

LAYOUTS = ("upper", "lower", "riff", "twins", "nested", "awkward_root", "nltk")
"""SPHERE in `.WAV` or `.wav`; RIFF; SPHERE with `X.WAV.wav` twins; extra folder levels; a root whose own path
has `train`, `test` and `sa1`; NLTK's flat `dr1-fvmh0/`, which has no standard dev or test speakers."""

TRAIN = ("mcpm0", "marc0", "madc0", "fvmh0", "faem0", "falk0")
TEST = ("mgwt0", "faks0", "mdab0", "felc0", "mpgl0", "fcmr0")
"""A man and a woman each of dev, of the core test set and of neither."""

_PHONES = ("sh", "iy", "hv", "ae", "dcl", "d", "ax-h", "q", "ix", "pau")
_PHONE_SAMPLES = 1600


def phones_of(speaker, sentence):
    random = np.random.default_rng(zlib.crc32(f"{speaker}_{sentence}".encode()))
    return ("h#", *(_PHONES[index] for index in random.permutation(len(_PHONES))[:5]), "h#")


def write_timit(root, layout, *, train=TRAIN, test=TEST, sentences=("sa1", "si1027", "sx37")):
    """Write a tree under `root`, and return the folder to pass as `data_folder`."""
    if layout not in LAYOUTS:
        raise ValueError(f"unknown layout {layout}")
    folder = Path(root) / "train/sa1/test" if layout == "awkward_root" else Path(root)
    top = folder / "data/lisa/TIMIT" if layout == "nested" else folder
    case = str.lower if layout in ("lower", "nltk") else str.upper
    for part, speakers in {"train": train, "test": () if layout == "nltk" else test}.items():
        for speaker in speakers:
            home = top / case(f"dr1-{speaker}" if layout == "nltk" else f"{part}/dr1/{speaker}")
            home.mkdir(parents=True)
            for sentence in sentences:
                phones = phones_of(speaker, sentence)
                samples = _tones(phones, 1.2 if speaker.startswith("f") else 1.0)
                marks = [
                    f"{i * _PHONE_SAMPLES} {(i + 1) * _PHONE_SAMPLES} {p}\n" for i, p in enumerate(phones)
                ]
                (home / case(f"{sentence}.phn")).write_text("".join(marks))
                (home / case(f"{sentence}.txt")).write_text(f"0 {len(samples)} She had it.\n")
                audio = home / case(f"{sentence}.wav")
                audio.write_bytes(_riff(samples) if layout in ("riff", "nltk") else _sphere(samples))
                if layout == "twins":
                    audio.with_name(f"{audio.name}.wav").write_bytes(_riff(samples))
    return folder


def _tones(phones, scale):
    time = np.arange(_PHONE_SAMPLES) / 16000
    pitches = [scale * 300 * (1 + ("h#", *_PHONES).index(phone)) for phone in phones]
    tones = np.concatenate([8000 * np.sin(2 * np.pi * pitch * time) for pitch in pitches])
    return (tones + np.random.default_rng(0).normal(0, 100, len(tones))).astype("<i2")


def _sphere(samples):
    header = (
        "NIST_1A\n   1024\ndatabase_id -s5 TIMIT\nchannel_count -i 1\n"
        f"sample_count -i {len(samples)}\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
        "sample_byte_format -s2 01\nsample_sig_bits -i 16\nend_head\n"
    )
    return header.encode().ljust(1024) + samples.tobytes()


def _riff(samples):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
