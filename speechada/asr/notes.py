"""What a reader must know to judge a speech run's figures."""

from collections.abc import Iterator, Mapping
from typing import Any

from speechada.asr.card import Card
from speechada.asr.families.family import Family
from speechada.asr.schema import SpeechConfig
from speechada.asr.split import Split
from speechada.asr.transcripts import describe_symbols
from speechada.corpora.problems import some
from speechada.experiment.experiment import Role


def run_notes(
    config: SpeechConfig, family: Family[Any], cards: Mapping[Role, Card], splits: Mapping[str, Split]
) -> list[str]:
    source, adapted = cards["source"], cards["adapted"]
    held_out = {
        name: split for name, split in splits.items() if "train" not in name and any(split.transcripts)
    }
    notes = [f"Scoring: {adapted.units.convention}."] if adapted.units.convention else []
    if config.corpus == "synthetic":
        notes.append("The corpus is synthetic: these figures say nothing about real speech.")
    notes += _on_speakers(
        splits["target_train"], {n: s for n, s in held_out.items() if n.startswith("target")}
    )
    if config.target_channel:
        notes.append(f"The target's channel is simulated ({config.target_channel}).")
    learned = (text for name, split in splits.items() if "train" in name for text in split.transcripts)
    if config.trains and (added := source.lacking(learned)):
        notes.append(f"The adapted model has new outputs for {describe_symbols(added)}.")
    for name, split in held_out.items():
        if unseen := adapted.lacking(split.transcripts):
            notes.append(f"{name} has symbols that training lacks: {describe_symbols(unseen)}.")
    if config.pretrained and (adapted.summed or getattr(config.method, "sum_logits", False)):
        notes.append("transformers leaves out this model's summed logits.")
    return notes + family.notes(adapted)


def _on_speakers(train: Split, held_out: Mapping[str, Split]) -> Iterator[str]:
    if not all(each.speaker_known for split in held_out.values() for each in split.utterances):
        yield "Held-out target speech names no speaker, so the model may have trained on its voices."
    heard = {each.speaker for each in train.utterances if each.speaker_known}
    taught = {each.speaker for each, text in zip(train.utterances, train.transcripts, strict=True) if text}
    for name, split in held_out.items():
        speakers = {each.speaker for each in split.utterances if each.speaker_known} & heard
        if known := sorted(speakers & taught):
            yield (
                f"The figure on {name} is for known speakers: training had other recordings of "
                f"{some(known)}. Expect more errors on new voices."
            )
        if overheard := sorted(speakers - taught):
            yield f"Training had untranscribed speech of speakers in {name}: {some(overheard)}."
