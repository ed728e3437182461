"""Text files as numbered lines, within the limits that keep a mistaken path from filling the memory."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from speechada.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_ROWS = 500_000


def read_text(path: Path, *, max_bytes: int | None = None, utf16: bool = False) -> str:
    """A UTF-8 file's text, with every kind of line end as `\\n`. `utf16` allows what Praat writes too."""
    if not path.is_file():
        raise InputError(f"{path} {'is not a regular file' if path.exists() else 'is missing'}")
    if (size := path.stat().st_size) > (limit := max_bytes or MAX_BYTES):
        raise InputError(
            f"{path} has {size:,} bytes; the limit is {limit:,} ({limit // 2**20} MiB), so split it"
        )
    cure = "save it as UTF-8" + ' (in a spreadsheet, "CSV UTF-8")' * (path.suffix.lower() == ".csv")
    try:
        text = path.read_text(encoding="utf-16" if utf16 and _has_utf16_mark(path) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{place(path, line)}: this is not UTF-8 text; {cure}") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it has zero bytes; {cure}")
    return text


def _has_utf16_mark(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    return numbered(read_text(path))


def numbered(text: str) -> Iterator[tuple[int, str]]:
    # Not splitlines(), which also breaks at characters that a transcript may hold.
    return ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def check_row_count(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit; use a part of it")


def place(path: Path, line: int) -> str:
    return f"{path}, line {line}"
