"""An ARPA file for KenLM, from the user's own or estimated from their text."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from speechada.errors import InputError
from speechada.extras import require

_ORDER = 3
_MOST_WORDS = 3_000_000
_PREAMBLE_LINES = 100
_LONGEST_LINE = 10_000_000


def write_arpa(path: Path, out: Path, words_of: Callable[[str], list[str]]) -> dict[str, float]:
    """Write the model of `path` to `out`, and return the log10 probability of each of its words."""
    if not path.is_file():
        raise InputError(f"The language model {path} is missing, or is not a file.")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file, out.open("w", encoding="utf-8") as copy:
            lines = filter(None, map(str.strip, iter(lambda: file.readline(_LONGEST_LINE), "")))
            head = list(islice(lines, _PREAMBLE_LINES))
            if any("\0" in line for line in head):
                raise UnicodeError
            if "\\data\\" in head:
                copy.writelines(map(_as_kenlm_wants, chain(head[head.index("\\data\\") :], lines)))
            else:
                _estimate(path, map(words_of, chain(head, lines)), copy)
    except (UnicodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or is not UTF-8 text. Give an ARPA file, or sentences one to a line; "
            "KenLM's binary files are not read."
        ) from error
    with out.open(encoding="utf-8") as copy:
        try:
            return dict(_unigrams(copy))
        except ValueError:
            raise InputError(f"{path} is not a whole ARPA file: its 1-grams cannot be read.") from None


def _as_kenlm_wants(line: str) -> str:
    return f"\n{line}\n" if line.startswith("\\") and line != "\\data\\" else f"{line}\n"


def _estimate(path: Path, sentences: Iterable[list[str]], out: TextIO) -> None:
    """Kneser-Ney smoothing."""
    counts = require("kaldingram.train", "lm", "Estimating a language model").NgramCounts(_ORDER)
    total = 0
    for words in filter(None, sentences):
        if (total := total + len(words)) > _MOST_WORDS:
            raise InputError(
                f"{path} has more than {_MOST_WORDS:,} words, which is the limit for text. "
                "Estimate an ARPA file from it with KenLM or SRILM, and give that."
            )
        counts.add_raw_counts_from_line(" ".join(words))
    if not total:
        raise InputError(f"{path} has no words. Give an ARPA file, or sentences one to a line.")
    with redirect_stderr(io.StringIO()):  # Its progress bars.
        counts.cal_discounting_constants()
        counts.cal_f()
        counts.cal_bow()
        counts.print_as_arpa(out)


def _unigrams(lines: Iterable[str]) -> Iterator[tuple[str, float]]:
    inside = False
    for line in filter(str.strip, lines):
        if line.startswith("\\"):
            if inside:
                return
            inside = line.strip() == "\\1-grams:"
        elif inside:
            odds, word, *_ = line.split()
            yield word, float(odds)
