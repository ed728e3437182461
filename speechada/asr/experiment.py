"""The speech task's side of an experiment."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, cast

import torch
from torch import nn

from speechada.asr.card import Card, read_card
from speechada.asr.data import chosen_lexicon, load_splits
from speechada.asr.decoding import DecodingConfig, decode
from speechada.asr.features import Features, heard_audio
from speechada.asr.illustrations import illustrate
from speechada.asr.model_folder import load_network, save_model
from speechada.asr.schema import SpeechConfig
from speechada.asr.split import Split
from speechada.asr.task import ModelConfig, SpeechTask
from speechada.asr.transcripts import choose_units, describe_symbols, new_symbols, too_short
from speechada.audio.augment import AugmentConfig
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.experiment.experiment import Experiment, Role, labelled_share
from speechada.methods.logit_discriminator import unwrapped
from speechada.models.resnet_bigru import ResNetBiGRU
from speechada.scoring.errors import Score, score
from speechada.training.batch import Dataset
from speechada.training.task import Domain, Task
from speechada.training.trainer import Workplace

logger = logging.getLogger(__name__)

_SHOWN = 20
_EXAMPLE_SECONDS = 3
_SPECTRUM_SAMPLE = 200


class SpeechExperiment(Experiment):
    schema = SpeechConfig
    model_schema = ModelConfig
    configs = "speechada.asr.configs"
    default_groups: ClassVar = {"method": "acal", "model": "small"}

    def __init__(self, config: SpeechConfig, workplace: Workplace) -> None:
        super().__init__(config, workplace)
        self.config = config
        given = read_card(Path(config.source_model)) if config.source_model else None
        self.lexicon = chosen_lexicon(config)
        # The first process may have a corpus to download or synthesise.
        with workplace.processes.first_goes_first():
            utterances = load_splits(config, self.lexicon)
        self.units = choose_units(config, utterances, given.units if given else None)
        self.metric = self.units.metric
        self.model: ModelConfig = config.model
        if given:
            self.model = replace(
                self.model, spectrogram=given.model.spectrogram, recogniser=given.model.recogniser
            )
        self.splits = {name: self._split(name, part) for name, part in utterances.items()}
        if not any(self.splits["source_train"].transcripts):
            raise InputError("The source corpus has no transcripts, and every method needs them.")
        self.scored_splits = [
            n for n, split in self.splits.items() if "train" not in n and any(split.transcripts)
        ]
        self.notes = self._notes()
        self.cards = self._cards(given)

    def task(self, role: Role) -> Task:
        augment = self.config.augment if role == "adapted" else AugmentConfig()
        return SpeechTask(self.model, len(self.cards[role].tokens) + 1, augment)

    def training_set(self, domain: Domain, role: Role) -> Dataset:
        split, card = self.splits[f"{domain}_train"], self.cards[role]
        number = {token: index for index, token in enumerate(card.tokens, 1)}
        return Dataset(
            ids=[utterance.id for utterance in split.utterances],
            inputs=split.inputs(card.normalise),
            lengths=split.features.lengths,
            labels=[tuple(number[symbol] for symbol in text) if text else None for text in split.transcripts],
        )

    def predict(self, model: nn.Module, split: str, role: Role) -> Score:
        data, card, processes = self.splits[split], self.cards[role], self.workplace.processes
        items = [item for item, text in enumerate(data.transcripts) if text]
        mine = items[processes.rank :: processes.count]
        lengths = [data.features.lengths[item] for item in mine]
        centres = self.model.spectrogram.centres()
        labels = decode(model, data.inputs(card.normalise, mine), lengths, card.decoding, centres)
        hypotheses = {
            data.utterances[item].id: self.units.scored([card.tokens[token - 1] for token in label])
            for theirs in processes.gather(list(zip(mine, labels, strict=True)))
            for item, label in theirs
        }
        scored = [data.utterances[item] for item in items]
        references = {utterance.id: self.units.reference(utterance) for utterance in scored}
        return score(references, hypotheses, {utterance.id: utterance.speaker for utterance in scored})

    def load_source(self, folder: Path) -> nn.Module:
        return load_network(folder, self.cards["source"])

    def extend(self, source_model: nn.Module) -> nn.Module:
        model = deepcopy(source_model)
        if added := len(self.cards["adapted"].tokens) - len(self.cards["source"].tokens):
            cast(ResNetBiGRU, unwrapped(model)[0]).add_classes(added)
        return model

    def save(self, model: nn.Module, mappings: Mapping[str, nn.Module], folder: Path, role: Role) -> None:
        card = replace(self.cards[role], spectrum_shift=self._spectrum_shift() if mappings else [])
        save_model(folder, card, model, mappings, self.lexicon)

    def illustrate(
        self, models: Mapping[Role, nn.Module], mappings: Mapping[str, nn.Module], folder: Path
    ) -> None:
        if not mappings:
            return
        examples = {}
        for domain, channel in (("source", None), ("target", self.config.target_channel)):
            utterances = (self.splits.get(f"{domain}_dev") or self.splits[f"{domain}_train"]).utterances
            near = sorted(utterances, key=lambda each: abs(each.duration - _EXAMPLE_SECONDS))[:2]
            examples[domain] = [(each, heard_audio(each, channel)) for each in near]
        illustrate(
            folder, replace(self.cards["adapted"], spectrum_shift=self._spectrum_shift()), mappings, examples
        )

    def digests(self) -> dict[str, str]:
        digests = {name: split.digest() for name, split in self.splits.items()}
        if self.config.source_model:
            weights = Path(self.config.source_model) / "model.safetensors"
            digests["source_model"] = hashlib.sha256(weights.read_bytes()).hexdigest()
        return digests

    def describe(self) -> dict[str, Any]:
        return {"data": {name: split.describe() for name, split in self.splits.items()}, "notes": self.notes}

    def _split(self, name: str, utterances: Sequence[Utterance]) -> Split:
        config = self.config
        allowed = set(range(len(utterances)))
        if name == "target_train":
            transcribed = [item for item, each in enumerate(utterances) if each.phones or each.words]
            share = labelled_share(len(transcribed), config.target_labels, config.seed)
            allowed = {transcribed[index] for index in share}
        transcripts = [
            self.units.symbols(u) if item in allowed else None for item, u in enumerate(utterances)
        ]
        folder = Path(config.cache_folder or self.workplace.folder.path / "features")
        channel = config.target_channel if name.startswith("target") else None
        features = Features(utterances, self.model.spectrogram, channel, folder, self.workplace.processes)
        if name.endswith("train"):
            problems = too_short(utterances, transcripts, features.lengths, self.model.recogniser.time_stride)
            if problems and not config.skip_bad:
                cure = (
                    f"Mend these ({len(problems)} in all), or go on without their transcripts: skip_bad=true"
                )
                raise InputError("\n".join([*list(problems.values())[:_SHOWN], cure]))
            for item, message in problems.items():
                logger.warning("skipped %s", message)
                transcripts[item] = None
        else:
            for utterance in utterances:
                self.units.reference(utterance)  # An unknown phone must stop the run now, not at its end.
        return Split(utterances, transcripts, features)

    def _cards(self, given: Card | None) -> dict[Role, Card]:
        config = self.config
        tokens = given.tokens if given else sorted(new_symbols(self.splits["source_train"].transcripts, ()))
        source = Card(model=self.model, tokens=tokens, units=self.units)
        source.decoding = DecodingConfig(beam=config.decoding.beam)
        if given:
            source.summed = given.summed
            source.normalise, source.decoding = (
                given.normalise,
                given.decoding.with_beam(config.decoding.beam),
            )
        learned = [*self.splits["source_train"].transcripts, *self.splits["target_train"].transcripts]
        added = new_symbols(learned, tokens)
        if added and (config.method.needs() or config.train_on):
            self.notes.append(f"The adapted model has new outputs for {describe_symbols(added)}.")
        tokens = [*tokens, *sorted(added)]
        for name in self.scored_splits:
            if unseen := new_symbols(self.splits[name].transcripts, tokens):
                self.notes.append(f"{name} has symbols that training lacks: {describe_symbols(unseen)}.")
        adapted = replace(source, tokens=tokens, normalise=config.normalise, decoding=config.decoding)
        return {"source": source, "adapted": adapted}

    def _notes(self) -> list[str]:
        notes = [f"Scoring: {self.units.convention}."] if self.units.convention else []
        if self.config.corpus == "synthetic":
            notes.append("The corpus is synthetic: these figures say nothing about real speech.")
        held_out = (self.splits[name] for name in self.scored_splits if name.startswith("target"))
        if not all(each.speaker_known for split in held_out for each in split.utterances):
            notes.append(
                "Held-out target speech names no speaker, so the model may have trained on its voices."
            )
        if self.config.target_channel:
            notes.append(f"The target's channel is simulated ({self.config.target_channel}).")
        return notes

    def _spectrum_shift(self) -> list[float]:
        def mean(features: Features) -> torch.Tensor:
            items = range(0, len(features.lengths), len(features.lengths) // _SPECTRUM_SAMPLE + 1)
            return torch.stack([features[item].float().mean(-1) for item in items]).mean(0)

        shift = mean(self.splits["target_train"].features) - mean(self.splits["source_train"].features)
        return [round(value, 3) for value in shift.tolist()]
