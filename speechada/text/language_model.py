"""An n-gram model of words that leaves room for words it has never seen."""

import math
import os
import tempfile
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from speechada.errors import InputError
from speechada.extras import require
from speechada.text.arpa import write_arpa
from speechada.text.ngrams import EDGE, Ngrams

Words = tuple[str, ...]

HISTORY = 5
"""KenLM reads models up to the sixth order."""
_SIGNS = {"<s>", "</s>", "<unk>", "<UNK>"}
_SPELLING_ORDER = 4
_LOADING = threading.Lock()
"""Loading silences stderr, which threads share: two at once could leave it silenced for good."""


class LanguageModel:
    """A mixture of the n-grams and of a model of spelling, which is learned from their vocabulary."""

    def __init__(self, path: Path, words_of: Callable[[str], list[str]]) -> None:
        """`words_of` gives the words of a text, in the form in which they will be asked for."""
        purpose = "A language model"
        dictionary = require("flashlight.lib.text.dictionary", "lm", purpose).Dictionary
        kenlm = require("flashlight.lib.text.decoder.kenlm", "lm", purpose).KenLM
        with _LOADING, tempfile.TemporaryDirectory() as folder:
            unigrams = write_arpa(path, arpa := Path(folder, "lm.arpa"), words_of)
            # Of `The` and `the`, the likelier stands for both.
            rising = sorted(unigrams.keys() - _SIGNS, key=lambda word: (unigrams[word], word))
            forms = {words[0]: word for word in rising if len(words := words_of(word)) == 1}
            if not forms:
                raise InputError(f"{path} has no words that the model could write.")
            self.words = sorted(forms)
            try:
                with _unheard():
                    self._kenlm = kenlm(str(arpa), dictionary([*map(forms.get, self.words), "<unk>"]))
            except RuntimeError as error:
                cause = " ".join(str(error).split("\n")[1:]) or str(error)
                raise InputError(f"{path} cannot be read as an ARPA file: {cause}") from None
        self._numbers = {word: number for number, word in enumerate(self.words)}
        self._totals = [0.0, *accumulate(10 ** unigrams[forms[word]] for word in self.words)]
        self._unseen = min(0.5, 5 / math.sqrt(len(forms)))
        """The smaller the vocabulary, the more of the speech lies outside it."""
        spellings = [tuple(map(ord, word)) for word in self.words]
        self._spelling = Ngrams(spellings, len(set("".join(self.words))) + 1, _SPELLING_ORDER)
        self._spelled = lru_cache(2**16)(self._spell)

    def begun(self, start: str) -> float:
        """The log probability that a word begins with `start`, whatever came before it."""
        first, end = (bisect_left(self.words, edge) for edge in (start, start + "\U0010ffff"))
        known = (self._totals[end] - self._totals[first]) / self._totals[-1]
        return self._mixed(known, self._spelled(start))

    def word(self, history: Words, word: str) -> float:
        """The log probability of `word` after `history`, which reaches back to the start or is full."""
        known = (
            10 ** self._kenlm.score(self._state(history), self._numbers[word])[1]
            if word in self._numbers
            else 0
        )
        return self._mixed(
            known, self._spelled(word) * self._spelling.probability(tuple(map(ord, word)), EDGE)
        )

    def _state(self, history: Words) -> object:
        # A state keeps all that follow it alive, so none is kept.
        state = self._kenlm.start(False)
        for word in history:
            state = self._kenlm.score(state, self._numbers.get(word, len(self.words)))[0]
        return state

    def _spell(self, start: str) -> float:
        label = tuple(map(ord, start))
        return math.prod(self._spelling.probability(label[:at], letter) for at, letter in enumerate(label))

    def _mixed(self, known: float, spelled: float) -> float:
        return math.log(max((1 - self._unseen) * known + self._unseen * spelled, 1e-300))


@contextmanager
def _unheard() -> Iterator[None]:
    """KenLM writes to the process's stderr, with advice to build a binary file, which we do not read."""
    with os.fdopen(os.dup(2), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)
