"""A corpus in figures, for people and for scripts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from speechada.corpora.corpus import Corpus
from speechada.corpora.problems import some
from speechada.text.orthography import normalise

_SYMBOLS_SHOWN = 80


def summarise(corpus: Corpus) -> dict[str, Any]:
    """The figures count the usable utterances: those with no fatal problem."""
    utterances = corpus.utterances
    texts = [normalise(utterance.words) for utterance in utterances if utterance.words]
    words = [word for text in texts for word in text.split()]
    return {
        "utterances": len(utterances),
        "speakers": len({utterance.speaker for utterance in utterances}),
        "seconds": round(sum(utterance.duration for utterance in utterances), 3),
        "longest_seconds": round(max((utterance.duration for utterance in utterances), default=0.0), 3),
        "transcribed": sum(bool(utterance.words or utterance.phones) for utterance in utterances),
        "words": len(words),
        "distinct_words": len(set(words)),
        "phones": _counts(phone for utterance in utterances for phone in utterance.phones or ()),
        "characters": _counts(character for word in words for character in word),
        "missing_words": dict(corpus.missing_words.most_common()),
        "problems": [asdict(problem) | {"line": problem.line} for problem in corpus.problems],
    }


def describe_corpus(corpus: Corpus) -> str:
    figures = summarise(corpus)
    seconds = figures["seconds"]
    speakers = some(sorted({utterance.speaker for utterance in corpus.utterances}))
    rows = {
        "utterances": f"{figures['utterances']} usable, {figures['transcribed']} with a transcript",
        "speakers": f"{figures['speakers']}: {speakers}" if speakers else "0",
        "audio": f"{seconds / 3600:.2f} h ({seconds:.1f} s), longest {figures['longest_seconds']:.1f} s",
    }
    if figures["words"]:
        rows["words"] = f"{figures['words']}, {figures['distinct_words']} distinct"
    for unit in ("characters", "phones"):
        if counts := figures[unit]:
            symbols = some(list(counts), _SYMBOLS_SHOWN, " ")
            rows[unit] = f"{sum(counts.values())}, {len(counts)} distinct: {symbols}"
    if missing := corpus.missing_words:
        commonest = some([f"{word} ({count})" for word, count in missing.most_common()])
        rows["not in lexicon"] = f"{missing.total()} words, {len(missing)} distinct: {commonest}"
    errors = sum(problem.fatal for problem in corpus.problems)
    warnings = len(corpus.problems) - errors
    rows["problems"] = f"errors {errors}, warnings {warnings}" if corpus.problems else "none"
    width = max(map(len, rows)) + 2
    lines = [f"{'error' if problem.fatal else 'warning'}: {problem}" for problem in corpus.problems]
    # The figures come last, where a long list of problems leaves them on the screen.
    return "\n".join([*lines, *(f"{name:{width}}{value}" for name, value in rows.items())])


def _counts(symbols: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(symbols).items()))
