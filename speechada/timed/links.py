"""How a file that we write names its recording."""

import os
from pathlib import Path


def full_path(audio: str) -> Path:
    """The file itself may be a link to one with no suffix, so only its folder is resolved."""
    return Path(audio).parent.resolve() / Path(audio).name


def relative_path(audio: Path, folder: Path | None) -> str | None:
    """It starts with `./` or `../`. There is none from an unknown folder, or from another drive."""
    if folder is None or folder.resolve().drive != audio.drive:
        return None
    path = Path(os.path.relpath(audio, folder.resolve())).as_posix()
    return path if path.startswith("../") else f"./{path}"
