"""Splits from a user's own corpora."""

import logging
from dataclasses import replace
from pathlib import Path

from speechada.asr.experiment.holding_out import SHARES, has_transcript, hold_out
from speechada.asr.experiment.rounds import Rounds
from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.experiment.segmentation import Cutter
from speechada.asr.model.split_record import HELD_OUT
from speechada.corpora.checks.bandwidth import warn_bandwidth
from speechada.corpora.corpus import MAX_SECONDS, Corpus, read_corpus
from speechada.corpora.lexicon import Lexicon
from speechada.corpora.problems import counted, some
from speechada.corpora.utterance import Splits
from speechada.errors import InputError

logger = logging.getLogger(__name__)

_KEYS = {
    **{f"{domain}_train": domain for domain in SHARES},
    **{f"{domain}_{part}": f"{domain}_{part}" for domain in SHARES for part in SHARES[domain]},
    "target_unlabelled": "untranscribed",
}
"""The `data` key of each split."""
_FORMS = "a manifest, or a Kaldi or audio folder"


def own_splits(config: SpeechConfig, lexicon: Lexicon | None, cutter: Cutter, rounds: Rounds) -> Splits:
    data = config.data
    if not (data.source or config.source_model or config.pretrained):
        raise InputError(
            f"corpus=own needs data.source, {_FORMS}, or else a model to start from: source_model."
        )
    if not (data.target or data.untranscribed or data.text):
        raise InputError(
            f"Name the new speakers' recordings with --target or data.target: {_FORMS}. "
            "With none, give the domain's text with --text or data.text."
        )
    splits: Splits = {"target_train": [], **_read(config, lexicon, cutter)}
    # An untranscribed corpus may use the IDs of the target.
    more = [replace(each, id=f"untranscribed/{each.id}") for each in splits.get("target_unlabelled", [])]
    run = Path(str(config.output_folder))
    earlier = rounds.earlier(splits["target_train"] + more, [config.source_model, config.teacher], run)
    hold_out(splits, earlier if data.keep_held_out else {}, data)
    if lost := [each.id for each in splits["target_train"] + more if earlier.get(each.id) in HELD_OUT]:
        logger.warning(
            "This run trains on %s that an earlier run held out (%s), so its figures cannot be set beside "
            "that run's. `speechada evaluate --against` compares two models without such clips.",
            *(counted(len(lost), "clip"), some(lost, 3)),
        )
    if data.source and (data.target or data.untranscribed):
        warn_bandwidth(splits["source_train"], splits["target_train"] or splits["target_unlabelled"])
    splits |= {name: cutter.in_full(part) for name, part in splits.items() if name.endswith(("dev", "test"))}
    return dict(sorted(splits.items()))


def _read(config: SpeechConfig, lexicon: Lexicon | None, cutter: Cutter) -> Splits:
    splits: Splits = {}
    errors: list[str] = []
    root = Path(config.data_folder) if config.data_folder else None
    for name, key in _KEYS.items():
        if path := getattr(config.data, key):
            where = getattr(config.data, f"{name.split('_')[0]}_where")
            try:
                # A held-out set may have been cut out already, and so lack the column.
                lenient = not name.endswith("train")
                corpus = read_corpus(
                    Path(path),
                    where,
                    root,
                    max_seconds=None if config.cut_long else MAX_SECONDS,
                    lexicon=lexicon,
                    rule=config.text.as_rule(),
                    lenient_where=lenient,
                    tiers=config.data.tier,
                    needs_text=key != "untranscribed",
                )
                corpus = _untranscribed(corpus) if key == "untranscribed" else corpus
                # Bad rows are named before minutes are spent on alignment.
                if not errors and not corpus.stops_training(config.skip_bad):
                    corpus = cutter.cut(corpus)
                splits[name] = corpus.usable(config.skip_bad)
            except InputError as error:
                errors.append(str(error))
    if errors:
        raise InputError("\n".join(dict.fromkeys(errors)))
    return splits


def _untranscribed(corpus: Corpus) -> Corpus:
    if count := sum(map(has_transcript, corpus.utterances)):
        logger.warning(
            "%d utterances of the untranscribed corpus have transcripts, which are not used", count
        )
    return replace(
        corpus,
        utterances=[replace(each, words=None, phones=None, says_nothing=False) for each in corpus.utterances],
        problems=[problem for problem in corpus.problems if problem.kind != "unlabelled"],
    )
