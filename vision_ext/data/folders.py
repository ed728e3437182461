"""Folders with a subfolder for each class: Office-31's domains, and a user's own."""

import logging
import os
import random
import unicodedata
from pathlib import Path

from speechada.corpora.problems import counted, some
from speechada.errors import InputError
from vision_ext.data.images import MAX_IMAGES, Domain, Images
from vision_ext.data.locating import require

logger = logging.getLogger(__name__)

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_HELD_OUT = 0.2


def read_office31(folder: Path, name: str) -> Domain:
    """It has no test set: the target is scored on the images that it was adapted on."""
    root = require(folder, (name,), "Office-31's amazon, webcam and dslr folders")
    return Domain(read_classes(root / "images" if (root / "images").is_dir() else root, name), None)


def read_own(folder: Path) -> Domain:
    """Its `train` and `test` folders or, without them, a fifth of its labelled images as the test set."""
    parts = {path.name.lower(): path for path in _entries(folder) if path.is_dir()}
    if "train" in parts and ("test" in parts or all(path.is_dir() for path in _entries(parts["train"]))):
        if unused := sorted(set(parts) - {"train", "test"}):
            logger.warning("%s: only train and test are read, not %s", folder, some(unused))
        if "test" in parts:
            return Domain(read_classes(parts["train"], "train"), read_classes(parts["test"], "test"))
        folder = parts["train"]
    images = read_classes(folder, "")
    labelled = [item for item, label in enumerate(images.labels) if label is not None]
    held = set(random.Random("test").sample(labelled, int(_HELD_OUT * len(labelled))))
    train = images.select([item for item in range(len(images)) if item not in held])
    return Domain(train, images.select(sorted(held)) if held else None)


def read_classes(folder: Path, prefix: str) -> Images:
    """An image's class is the subfolder that it is under. One that lies in `folder` itself has none."""
    paths = image_files(folder)
    if not paths:
        raise InputError(f"{folder} has no images. They may be {', '.join(SUFFIXES)}.")
    inside = [path.relative_to(folder) for path in paths]
    labels = [class_name(path.parts[0]) if len(path.parts) > 1 else None for path in inside]
    return Images([(prefix / path).as_posix() for path in inside], labels, paths)


def class_name(text: str) -> str:
    """Two domains name one class alike, whatever their letter case and their file system."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def image_files(folder: Path) -> list[Path]:
    images: list[Path] = []
    others = []
    visited = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(root).resolve()) in visited:
            raise InputError(f"{root} is a link to {real}, which is already read. Remove the link.")
        visited.add(real)
        folders[:] = sorted(filter(_meant, folders))
        for name in sorted(filter(_meant, names)):
            if name.lower().endswith(SUFFIXES):
                images.append(Path(root, name))
            else:
                others.append(name)
        if len(images) + len(others) > MAX_IMAGES:
            raise InputError(f"{folder} has more than {MAX_IMAGES:,} files, which is the limit. Use a part.")
    if others:
        logger.warning(
            "%s: left out %s of another type: %s", folder, counted(len(others), "file"), some(others)
        )
    return images


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if _meant(path.name)]


def _meant(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _LITTER
