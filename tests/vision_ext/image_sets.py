"""Generated image sets in their publishers' layouts. Digit d is a bright bar in row 2 + d of 16."""

import bz2
import gzip
import struct

import numpy as np
from PIL import Image
from scipy.io import savemat

SIZES = {"train": 80, "test": 20}
RUN = {
    "device": "cpu",
    "model.mapping_width": 2,
    "model.hidden": 8,
    **{
        f"{stage}.{key}": value
        for stage in ("pretrain", "adapt")
        for key, value in {"steps": 2, "validations": 1, "batch_size": 6, "target_batch_size": 5}.items()
    },
}


def bars(count, size, channels=1):
    """Pixels `[images, size, size, channels]` of 0 to 255, and their digits."""
    digits = np.arange(count) % 10
    pixels = np.random.default_rng(count + size).integers(
        0, 40, (count, size, size, channels), dtype=np.uint8
    )
    for image, digit in zip(pixels, digits, strict=True):
        image[(2 + digit) * size // 16 : (3 + digit) * size // 16, : size // 2] = 255
    return pixels, digits


def write_mnist(folder, sizes=SIZES, packed=True):
    folder.mkdir(parents=True, exist_ok=True)
    for prefix, count in zip(("train", "t10k"), sizes.values(), strict=True):
        pixels, digits = bars(count, 28)
        files = {
            "images-idx3": struct.pack(">4i", 2051, count, 28, 28) + pixels.tobytes(),
            "labels-idx1": struct.pack(">2i", 2049, count) + bytes(digits.tolist()),
        }
        for name, content in files.items():
            path = folder / f"{prefix}-{name}-ubyte{'.gz' * packed}"
            path.write_bytes(gzip.compress(content) if packed else content)


def write_usps(folder, sizes=SIZES):
    """LIBSVM text, with pixels of -1 to 1 and labels of 1 to 10."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, count in zip(("usps.bz2", "usps.t.bz2"), sizes.values(), strict=True):
        lines = (
            " ".join([str(digit + 1), *(f"{n}:{p / 127.5 - 1:.4f}" for n, p in enumerate(image.flat, 1))])
            for image, digit in zip(*bars(count, 16), strict=True)
        )
        (folder / name).write_bytes(bz2.compress("\n".join(lines).encode()))


def write_matlab(folder, prefix, zero):
    folder.mkdir(parents=True, exist_ok=True)
    for part, count in SIZES.items():
        pixels, digits = bars(count, 32, 3)
        labels = np.where(digits == 0, zero, digits)[:, None].astype(np.uint8)
        savemat(folder / f"{prefix}{part}_32x32.mat", {"X": pixels.transpose(1, 2, 3, 0), "y": labels})


def write_mnist_m(folder):
    for part, count in SIZES.items():
        (folder / f"mnist_m_{part}").mkdir(parents=True)
        pixels, digits = bars(count, 28, 3)
        for number, image in enumerate(np.pad(pixels, [(0, 0), (2, 2), (2, 2), (0, 0)], constant_values=128)):
            Image.fromarray(image).save(folder / f"mnist_m_{part}/{number:08}.png")
        lines = (f"{number:08}.png {digit}\n" for number, digit in enumerate(digits))
        (folder / f"mnist_m_{part}_labels.txt").write_text("".join(lines))


def write_classes(folder, names=("bike", "mug", "pen"), each=10, suffix=".jpg"):
    pixels, _ = bars(10 * each, 32, 3)
    for digit, name in enumerate(names):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(pixels[3 * digit :: 10]):
            Image.fromarray(image).save(folder / name / f"frame_{number}{suffix}")
    return folder


def write_all(root):
    write_mnist(root / "mnist")
    write_usps(root / "usps")
    write_matlab(root / "svhn", "", zero=10)
    write_matlab(root / "SynthDigits", "synth_", zero=0)
    write_mnist_m(root / "mnist_m")
    for name, each in (("amazon", 6), ("webcam", 5), ("dslr", 4)):
        write_classes(root / "office31" / name / "images", each=each)
    return root
