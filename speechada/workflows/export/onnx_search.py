"""The search in an ONNX export's snippet, and the files that it reads."""

import inspect
import json
from collections import defaultdict
from pathlib import Path

from speechada.asr.model.card import Card
from speechada.asr.model.decoding.bias import LONGEST_REWARDED
from speechada.asr.model.decoding.frames import WORD_BEAM, WORD_FLOOR
from speechada.asr.model.decoding.prior import BEAM
from speechada.asr.model.heads.head import Head
from speechada.asr.model.heads.own_bias import LETTERS, SUBWORDS_SHARE, TERMS_SHARE
from speechada.files import write_text
from speechada.text.lm import letter_ngrams
from speechada.text.lm.language_model import HISTORY
from speechada.text.lm.ngrams import ORDER, Label
from speechada.text.lm.word_frequencies import OWN, TYPICAL, UNLISTED, frequencies
from speechada.workflows.export import ctc_search, word_search
from speechada.workflows.export.runtime import TERMS

_CREDIT = (
    "The frequencies are from Robyn Speer's wordfreq, https://github.com/rspeer/wordfreq, and are rounded "
    "here. Licence: CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/. Their sources include "
    "Google Books Ngrams, the Leeds Internet Corpus, Wikipedia, ParaCrawl, OpenSubtitles, and the freely "
    "available SUBTLEX lists of Marc Brysbaert and others."
)


def beam_search(head: Head) -> tuple[str, str] | None:
    """The code of a CTC search, and the line that makes it. None for a model that leans to nothing."""
    card, modules, width, floor = head.card, [ctc_search], BEAM, 0.0
    bonuses = [f"{_ngrams('len(tokens)')}.bonus({card.decoding.text_weight!r})"] if card.has_ngrams else []
    if scorers := _scorers(head):
        bonuses.append(f"WordBonus(tokens, [{', '.join(scorers)}])")
        modules, width, floor = [ctc_search, word_search], WORD_BEAM, WORD_FLOOR
    made = f"search = BeamSearch([{', '.join(bonuses)}], {max(width, card.decoding.beam)!r}, {floor})\n"
    return ("\n\n".join(map(inspect.getsource, modules)), made) if bonuses else None


def write_search_files(folder: Path, card: Card) -> None:
    if card.has_ngrams or card.has_letter_ngrams:
        _write_counts(folder / "ngrams.json", card)
    if _weighs_words(card):
        _write_words(folder / "words.json", card)


def _scorers(head: Head) -> list[str]:
    """Those of `own_biases`."""
    card, decoding, scorers = head.card, head.card.decoding, []
    if _weighs_words(card):
        scorers.append(f'Frequencies(folder / "words.json", {decoding.word_weight!r})')
    if card.has_letter_ngrams:
        weight = SUBWORDS_SHARE * decoding.text_weight
        scorers.append(f"Letters({_ngrams(LETTERS)}.after, {letter_ngrams.TYPICAL}, {HISTORY}, {weight!r})")
    if card.terms:
        weight = TERMS_SHARE * head.BIAS.per_hot_letter
        scorers.append(f'Terms(folder / "{TERMS}", {LONGEST_REWARDED}, {weight!r})')
    return scorers


def _ngrams(classes: int | str) -> str:
    return f'Ngrams(folder / "ngrams.json", {classes}, {ORDER})'


def _weighs_words(card: Card) -> bool:
    return bool(card.decoding.word_weight and card.known_language)


def _write_words(path: Path, card: Card) -> None:
    listed = {word: float(f"{each:.4g}") for word, each in frequencies(str(card.known_language)).items()}
    levels = {"unlisted": UNLISTED, "typical": TYPICAL, "own": OWN}
    words = {"credit": _CREDIT, **levels, "own_marks": card.own_words, "frequencies": listed}
    write_text(path, json.dumps(words, ensure_ascii=False, separators=(",", ":")) + "\n")


def _write_counts(path: Path, card: Card) -> None:
    """Pairs of a context and of what follows it how often, as class numbers or as code points."""
    following: dict[Label, list[tuple[int, int]]] = defaultdict(list)
    for ngram, count in card.as_stored().ngram_counts().items():
        following[ngram[:-1]].append((ngram[-1], count))
    write_text(path, json.dumps(list(following.items()), separators=(",", ":")) + "\n")
