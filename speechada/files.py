"""Writing that a kill cannot leave half done."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to make a file or folder at; it becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        yield scratch
        if scratch.is_dir():
            # A rename cannot replace a folder, and deleting one in place could leave half of it.
            old = scratch.with_suffix(f".old{PARTIAL}")
            if path.exists():
                path.replace(old)
            scratch.replace(path)
            remove(old)
        else:
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    except OSError as error:
        # One with another file's name came from reading that file.
        if error.filename and PARTIAL not in os.fspath(error.filename):
            raise
        raise unwritable(path, error) from error
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def unwritable(path: Path, error: OSError) -> OSError:
    if str(error.strerror).startswith("Cannot write"):  # A file inside this folder has been named already.
        return OSError(error.errno, f"Cannot write {path}: {str(error.strerror).rpartition(': ')[2]}")
    cure = "Make room or allow writing there, and repeat the command"
    return OSError(error.errno, f"Cannot write {path}: {error.strerror or error}. {cure}")
