"""The transcripts that a run may learn from, and the tokens that they are made of."""

import logging
from collections import Counter

from speechada.asr.schema import SpeechConfig
from speechada.asr.units import METRICS, Units
from speechada.corpora.problems import counted, some
from speechada.corpora.utterance import Splits
from speechada.errors import InputError

logger = logging.getLogger(__name__)


def choose_units(config: SpeechConfig, splits: Splits, inherited: Units | None) -> Units:
    """The source model's if there is one; else phones if every transcript has them, else characters."""
    transcribed = [u for part in splits.values() for u in part if u.phones or u.words]
    kind = config.units
    if inherited and kind not in ("auto", inherited.kind):
        raise InputError(f"units={kind}, but the source model writes {inherited.kind}.")
    if kind == "auto":
        with_phones = config.lexicon or all(u.phones for u in transcribed)
        kind = inherited.kind if inherited else "phones" if with_phones else "characters"
    if config.lexicon and kind != "phones":
        why = "the source model writes characters" if inherited else "units=characters"
        raise InputError(f"A lexicon gives phones, but {why}. Leave the lexicon out.")
    metric = config.metric if config.metric != "auto" else inherited.metric if inherited else METRICS[kind][0]
    if inherited and config.phone_set not in (None, inherited.phone_set):
        raise InputError(f"phone_set={config.phone_set}, but the source model's is {inherited.phone_set}.")
    units = Units(
        kind,
        metric,
        inherited.phone_set if inherited else config.phone_set,
        config.phone_map or (inherited.phone_map if inherited else None),
        folds=bool(inherited and inherited.folds),
        numbers=inherited.numbers if inherited else None,
    )
    if lacking := [u for u in transcribed if not (u.phones if kind == "phones" else u.words)]:
        other = "characters" if kind == "phones" else "phones"
        switch = f"a source model of {other}" if inherited and not inherited.folds else f"units={other}"
        cure = f"Give lexicon=FILE, or use {switch}" if kind == "phones" else f"Use {switch}"
        raise InputError(
            f"The model writes {kind}, but {len(lacking)} transcripts have only "
            f"{'words' if kind == 'phones' else 'phones'}, "
            f"the first at {lacking[0].origin or lacking[0].id}. {cure}."
        )
    return units


def describe_symbols(counts: Counter[str]) -> str:
    return some([f"{symbol!r} ({counted(count, 'time')})" for symbol, count in counts.most_common()])
