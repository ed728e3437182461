"""The names under which the annotation readers import `speechada.text_files`."""

from pathlib import Path

from speechada import text_files
from speechada.corpora.rows import check_row_count
from speechada.text_files import numbered, place, read_lines

__all__ = ["check_row_count", "numbered", "place", "read_lines", "read_text"]


def read_text(path: Path, *, max_bytes: int | None = None, utf16: bool = True) -> str:
    return text_files.read_text(path, max_bytes=max_bytes)
