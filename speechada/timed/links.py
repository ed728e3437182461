"""How a file that we write names its recording. It is passed on, so it holds no absolute path."""

import os
from pathlib import Path


def link_to(audio: str, folder: Path | None) -> str:
    """The way from `folder`, which starts with `./` or `../`. From another drive there is only the name.

    With no folder, the file is printed, and most likely kept in the working directory.
    """
    # The file itself may be a link to one with no suffix, so only its folder is resolved.
    target, home = Path(audio).parent.resolve() / Path(audio).name, (folder or Path()).resolve()
    if home.drive != target.drive or (folder is None and not target.is_relative_to(home)):
        return f"./{target.name}"
    path = Path(os.path.relpath(target, home)).as_posix()
    return path if path.startswith("../") else f"./{path}"
