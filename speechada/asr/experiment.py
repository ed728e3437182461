"""The speech experiment, whatever its recogniser: splits, tokens, decoding and scoring."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import nn

from speechada.asr.card import Card
from speechada.asr.data import chosen_lexicon, load_splits
from speechada.asr.families.family import SpectrogramFamily
from speechada.asr.families.pretrained.family import PretrainedCard
from speechada.asr.families.registry import FAMILIES, family_for
from speechada.asr.features import Features, heard_audio
from speechada.asr.illustrations import illustrate
from speechada.asr.model_folder import save_model
from speechada.asr.normalising import pooled_moments
from speechada.asr.recipe_defaults import suited_recipe
from speechada.asr.recogniser import Recogniser
from speechada.asr.schema import SpeechAddaConfig, SpeechConfig
from speechada.asr.split import Split
from speechada.asr.transcripts import choose_units, describe_symbols, new_symbols
from speechada.audio.augment import AugmentConfig
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.experiment.experiment import Experiment, Role, labelled_share
from speechada.experiment.recipes import Recipe
from speechada.files import write_json
from speechada.scoring.errors import Score, score
from speechada.training.batch import Dataset
from speechada.training.task import Domain, Task
from speechada.training.trainer import Workplace, seed_torch

logger = logging.getLogger(__name__)

_SHOWN = 20
_EXAMPLE_SECONDS = 3
_SPECTRUM_SAMPLE = 200


class SpeechExperiment(Experiment):
    schema = SpeechConfig
    model_schemas: ClassVar = {name: family.config_type for name, family in FAMILIES.items()}
    method_schemas: ClassVar = {"adda_family": SpeechAddaConfig}
    configs = "speechada.asr.configs"
    default_groups: ClassVar = {"method": "acal", "model": "small"}

    @classmethod
    def suited(cls, recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
        return suited_recipe(recipe, overrides)

    def __init__(self, config: SpeechConfig, workplace: Workplace) -> None:
        super().__init__(config, workplace)
        self.config = config
        self.cache = workplace.folder.cache(config.cache_folder)
        self.lexicon = chosen_lexicon(config)
        # The first process may have a model or a corpus to download.
        with workplace.processes.first_goes_first():
            self.family = family_for(config.model)(config.source_model, config.model, workplace.hardware)
            utterances = load_splits(config, self.lexicon)
        self.units = choose_units(config, utterances, self.family.card.units if config.source_model else None)
        self.metric = self.units.metric
        self.splits = {name: self._split(name, part) for name, part in utterances.items()}
        if not any(self.splits["source_train"].transcripts):
            raise InputError("The source corpus has no transcripts, and every method needs them.")
        self.scored_splits = [
            n for n, split in self.splits.items() if "train" not in n and any(split.transcripts)
        ]
        self.notes = self._notes()
        self.cards = self._cards()

    def task(self, role: Role) -> Task:
        card = self.cards[role]
        if role == "source":
            return self.family.task(card, AugmentConfig(), [])
        labels = [*self.training_set("source", role).labels, *self.training_set("target", role).labels]
        return self.family.task(card, self.config.augment, list(filter(None, labels)))

    def training_set(self, domain: Domain, role: Role) -> Dataset:
        split, card = self.splits[f"{domain}_train"], self.cards[role]
        return Dataset(
            ids=[utterance.id for utterance in split.utterances],
            inputs=split.inputs(split.normaliser(card.normalise, card.input_moments)),
            lengths=split.features.lengths,
            labels=self.family.labels(card, split),
        )

    def predict(self, model: nn.Module, split: str, role: Role) -> Score:
        data, processes = self.splits[split], self.workplace.processes
        items = [item for item, text in enumerate(data.transcripts) if text]
        mine = items[processes.rank :: processes.count]
        written = self._decode(model, split, mine, role)
        hypotheses = {
            data.utterances[item].id: self.units.scored(symbols)
            for theirs in processes.gather(list(zip(mine, written, strict=True)))
            for item, symbols in theirs
        }
        scored = [data.utterances[item] for item in items]
        references = {utterance.id: self.units.reference(utterance) for utterance in scored}
        return score(references, hypotheses, {utterance.id: utterance.speaker for utterance in scored})

    def extend(self, source_model: nn.Module) -> nn.Module:
        return self.family.extend(source_model, self.cards["source"], self.cards["adapted"])

    def load_source(self, folder: Path) -> nn.Module:
        seed_torch(f"{self.config.seed}/adapters")
        return self.family.load(self.cards["source"])

    def save(self, model: nn.Module, mappings: Mapping[str, nn.Module], folder: Path, role: Role) -> None:
        card = replace(self.cards[role], spectrum_shift=self._spectrum_shift() if mappings else [])
        if role == "source" or not self.config.merge_adapters:
            card = self.family.in_adapters(card)
        save_model(folder, self.family, card, model, mappings, self.lexicon)

    def illustrate(
        self, models: Mapping[Role, nn.Module], mappings: Mapping[str, nn.Module], folder: Path
    ) -> None:
        if not mappings or not isinstance(self.family, SpectrogramFamily):
            return
        examples = {}
        for domain, channel in (("source", None), ("target", self.config.target_channel)):
            utterances = (self.splits.get(f"{domain}_dev") or self.splits[f"{domain}_train"]).utterances
            near = sorted(utterances, key=lambda each: abs(each.duration - _EXAMPLE_SECONDS))[:2]
            examples[domain] = [(each, heard_audio(each, channel)) for each in near]
        card = replace(self.cards["adapted"], spectrum_shift=self._spectrum_shift())
        illustrate(folder, self.family, card, mappings, examples)

    def digests(self) -> dict[str, str]:
        digests = {name: split.digest() for name, split in self.splits.items()}
        return digests | ({"source_model": self.family.digest} if self.config.source_model else {})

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
        features = self._features(name, utterances)
        if name.endswith("train"):
            problems = {
                item: f"{each.origin or each.audio}: {each.id} {why}"
                for item, (each, text) in enumerate(zip(utterances, transcripts, strict=True))
                if text and (why := self.family.misfit(each, text, features.lengths[item]))
            }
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

    def _features(self, name: str, utterances: Sequence[Utterance], warps: Sequence[float] = ()) -> Features:
        channel = self.config.target_channel if name.startswith("target") else None
        front = self.family.front_end(
            warps, self.config.augment.source_warp if name == "source_train" else [1, 1]
        )
        return Features(utterances, front, channel, self.cache, self.workplace.processes)

    def _decode(self, model: nn.Module, split: str, items: Sequence[int], role: Role) -> list[list[str]]:
        config, card, data = self.config, self.cards[role], self.splits[split]
        trains = config.method.needs() or config.train_on
        unchanged = role == "source" or (not trains and card == self.cards["source"])
        path = None
        if unchanged and config.pretrained and config.source_model and not card.summed:
            # Every run of a comparison starts by decoding with the same untouched model, which takes minutes.
            key = [
                self.family.digest,
                data.features.key,
                self.workplace.hardware.precision,
                asdict(card),
                list(items),
            ]
            path = self.cache / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.written.json"
            with suppress(FileNotFoundError, json.JSONDecodeError):
                return json.loads(path.read_text(encoding="utf-8"))
        if card.decoding.warps and not isinstance(self.family, SpectrogramFamily):
            warped = self._features(split, data.utterances, card.decoding.warps)
            data = Split(data.utterances, data.transcripts, warped)
        inputs = data.inputs(data.normaliser(card.normalise, card.input_moments), items)
        written = Recogniser(self.family, card, model).decode(
            inputs, [data.features.lengths[i] for i in items]
        )
        if path:
            write_json(path, written)
        return written

    def _spectrum_shift(self) -> list[float]:
        """A pretrained model hears the mean spectrum, so its generators learn this themselves."""
        if self.config.pretrained:
            return []

        def mean(features: Features) -> torch.Tensor:
            items = range(0, len(features.lengths), len(features.lengths) // _SPECTRUM_SAMPLE + 1)
            return torch.stack([features[item].float().mean(-1) for item in items]).mean(0)

        shift = mean(self.splits["target_train"].features) - mean(self.splits["source_train"].features)
        return [round(value, 3) for value in shift.tolist()]

    def _cards(self) -> dict[Role, Card]:
        config, start = self.config, self.family.card
        tokens = (
            start.tokens
            if config.source_model
            else sorted(new_symbols(self.splits["source_train"].transcripts, ()))
        )
        source = replace(
            start, tokens=tokens, units=self.units, decoding=start.decoding.with_beam(config.decoding.beam)
        )
        learned = [*self.splits["source_train"].transcripts, *self.splits["target_train"].transcripts]
        added = new_symbols(learned, source.symbols)
        if added and (config.method.needs() or config.train_on):
            self.notes.append(f"The adapted model has new outputs for {describe_symbols(added)}.")
        tokens = [*tokens, *map(source.as_token, sorted(added))]
        adapted = replace(source, tokens=tokens, normalise=config.normalise, decoding=config.decoding)
        for name in self.scored_splits:
            if unseen := new_symbols(self.splits[name].transcripts, adapted.symbols):
                self.notes.append(f"{name} has symbols that training lacks: {describe_symbols(unseen)}.")
        if isinstance(adapted, PretrainedCard):
            if adapted.normalise == "speaker" and not adapted.moments:
                features = self.splits["source_train"].features
                adapted.moments = pooled_moments(features[item] for item in range(len(features.lengths)))
            if adapted.beyond_transformers or getattr(config.method, "sum_logits", False):
                self.notes.append(
                    "transformers leaves out this model's warp search, speaker normalisation "
                    "or summed logits."
                )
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
