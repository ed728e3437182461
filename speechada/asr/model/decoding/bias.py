"""Leaning a search to a language model and to hotwords, whatever its tokens are.

A word is paid for letter by letter, by what it may yet become, and settled when it ends. Otherwise the beam
would lose it before it had earned anything.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

from speechada.asr.model.decoding.hypothesis import Bias
from speechada.text.lm.language_model import HISTORY, Words
from speechada.text.words import split_words
from speechada.training.batch import Label

LONGEST_REWARDED = 12
"""Letters of a hotword. Without a limit, a long phrase would pay for being written where it was not said."""


class Weights(NamedTuple):
    """In natural logarithms."""

    language_model: float
    per_letter: float
    """Makes up for the language model's cost, which would otherwise favour writing less."""
    per_hot_letter: float


class WordModel(Protocol):
    """As `LanguageModel`."""

    def begun(self, start: str) -> float: ...
    def word(self, history: Words, word: str) -> float: ...


def both(one: Bias | None, other: Bias | None) -> Bias | None:
    if one and other:
        return lambda label, token: one(label, token) + other(label, token)
    return one or other


class _State(NamedTuple):
    history: Words
    open_word: str


class WordBias:
    def __init__(
        self,
        words_of: Callable[[str], list[str]],
        model: WordModel | None,
        hotwords: Iterable[Words],
        weights: Weights,
    ) -> None:
        self._words_of = lru_cache(2**16)(lambda text: tuple(words_of(text)))
        self._model, self._weights = model, weights
        self._phrases = {" ".join(words) for words in hotwords}
        self._starts = {phrase[:end] for phrase in self._phrases for end in range(1, len(phrase) + 1)}
        self._reach = max((phrase.count(" ") + 1 for phrase in self._phrases), default=0)
        self._advance = lru_cache(2**17)(self._advanced)
        self._promise = lru_cache(2**17)(self._promised)

    def for_tokens(self, spelling: Callable[[Label], str]) -> Bias:
        """For one batch, whose labels it remembers. `spelling` is the text that a label's last token adds."""
        states: dict[Label, _State] = {(): _State((), "")}

        def bias(label: Label, token: int | None) -> float:
            if label not in states:
                states[label] = self._advance(states[label[:-1]], spelling(label))[0]
            if token is not None:
                return self._advance(states[label], spelling((*label, token)))[1]
            state, gain = self._advance(states[label], " ")
            return gain - self._promise(state)

        return bias

    def _advanced(self, state: _State, text: str) -> tuple[_State, float]:
        written = split_words(state.open_word + text)
        open_word = written.pop() if written and not text[-1:].isspace() else ""
        history, gain = state.history, 0.0
        for word in (word for each in written for word in self._words_of(each)):
            if self._model:
                gain += self._fused(self._model.word(history[-HISTORY:], word), word)
            gain += self._reward(phrase for phrase in self._tails(history, word) if phrase in self._phrases)
            history = (*history, word)[-max(HISTORY, self._reach) :]
        after = _State(history, open_word)
        return after, gain + self._promise(after) - self._promise(state)

    def _promised(self, state: _State) -> float:
        start = "".join(self._words_of(state.open_word))
        gain = self._fused(self._model.begun(start), start) if self._model and start else 0.0
        return gain + self._reward(tail for tail in self._tails(state.history, start) if tail in self._starts)

    def _fused(self, odds: float, word: str) -> float:
        return self._weights.language_model * odds + self._weights.per_letter * (len(word) + 1)

    def _tails(self, history: Words, word: str) -> Iterator[str]:
        counts = range(min(self._reach, len(history) + 1))
        return (" ".join((*history[len(history) - count :], word)) for count in counts)

    def _reward(self, found: Iterable[str]) -> float:
        return self._weights.per_hot_letter * min(max(map(len, found), default=0), LONGEST_REWARDED)
