"""Finding a publisher's files under `data_folder`."""

from pathlib import Path

from speechada.errors import InputError

_DEPTH = 4
_CROWDED = 200
"""A folder with more entries than this holds images, and is not searched further."""


def find(folder: Path, *names: str) -> Path | None:
    """The shallowest file or folder with one of these lower-case names, in any letter case."""
    level = [folder]
    for _ in range(_DEPTH + 1):
        for path in level:
            if path.name.lower() in names:
                return path
        listings = (sorted(path.iterdir()) for path in level if path.is_dir() and path.name[:1] != ".")
        level = [
            path
            for paths in listings
            if len(paths) <= _CROWDED or folder in paths[0].parents[:1]
            for path in paths
        ]
    return None


def require(folder: Path, names: tuple[str, ...], what: str) -> Path:
    if found := find(folder, *names):
        return found
    raise InputError(f"{folder} has no {names[0]}. Put {what} there, or name its folder with data_folder=.")
