"""Splits from a user's own corpora."""

import logging
from pathlib import Path

from speechada.asr.schema import SpeechConfig
from speechada.corpora.bandwidth import warn_bandwidth
from speechada.corpora.corpus import read_corpus
from speechada.corpora.lexicon import Lexicon
from speechada.corpora.splits import find_overlaps, split_by_speaker
from speechada.corpora.utterance import Splits, Utterance
from speechada.errors import InputError

logger = logging.getLogger(__name__)

_SHARES = {"source": {"dev": 0.07, "test": 0.07}, "target": {"dev": 0.2, "test": 0.2}}
_HELD_OUT_SECONDS = 1800
"""A split-off set needs no more than this, however large the corpus."""


def own_splits(config: SpeechConfig, lexicon: Lexicon | None) -> Splits:
    splits: Splits = {}
    errors = []
    root = Path(config.data_folder) if config.data_folder else None
    for domain in _SHARES:
        if getattr(config.data, domain) is None:
            raise InputError(f"corpus=own needs data.{domain}: a manifest, or a Kaldi or audio folder.")
        where = getattr(config.data, f"{domain}_where")
        for part, key in (("train", domain), ("dev", f"{domain}_dev"), ("test", f"{domain}_test")):
            if path := getattr(config.data, key):
                try:
                    # A held-out set may have been cut out already, and so lack the column.
                    lenient = part != "train"
                    corpus = read_corpus(Path(path), where, root, lexicon=lexicon, lenient_where=lenient)
                    splits[f"{domain}_{part}"] = corpus.usable(config.skip_bad)
                except InputError as error:
                    errors.append(str(error))
    if errors:
        raise InputError("\n".join(dict.fromkeys(errors)))
    for domain in _SHARES:
        _hold_out(splits, domain)
    _check_apart(splits, config.data.shared_speakers)
    warn_bandwidth(splits["source_train"], splits["target_train"])
    return dict(sorted(splits.items()))


def _hold_out(splits: Splits, domain: str) -> None:
    """Move whole speakers into the sets that were not given. Dev comes first when speakers are few."""
    train = splits[f"{domain}_train"]
    labelled = [utterance for utterance in train if _has_transcript(utterance)]
    spare = max(0, len({utterance.speaker for utterance in labelled}) - 1)
    missing = [part for part in _SHARES[domain] if f"{domain}_{part}" not in splits][:spare]
    if not missing:
        return
    most = _HELD_OUT_SECONDS / sum(utterance.duration for utterance in labelled)
    shares = {part: min(_SHARES[domain][part], most) for part in missing}
    # Not the run's seed: every seed of a comparison must be scored on the same speakers.
    parts = split_by_speaker(labelled, {"train": 1 - sum(shares.values()), **shares}, seed=0)
    held = {utterance.speaker for part in missing for utterance in parts[part]}
    splits |= {f"{domain}_{part}": parts[part] for part in missing}
    splits[f"{domain}_train"] = [utterance for utterance in train if utterance.speaker not in held]
    if unused := sum(u.speaker in held and not _has_transcript(u) for u in train):
        logger.warning(
            "%d %s utterances are not used: held-out speakers', with no transcript", unused, domain
        )


def _has_transcript(utterance: Utterance) -> bool:
    return bool(utterance.words or utterance.phones)


def _check_apart(splits: Splits, shared_speakers: bool) -> None:
    messages = []
    for problem in find_overlaps(splits):
        message = f"{problem.origin} {problem.message}"
        only_speakers = problem.kind == "shared_speaker"
        if only_speakers and (shared_speakers or problem.origin.count("_train") == 2):
            logger.warning("%s", message)
        else:
            messages.append(
                message + (", or allow it with data.shared_speakers=true" if only_speakers else "")
            )
    if messages:
        raise InputError("\n".join(messages))
