"""An experiment on a recogniser of spectrograms, and the speech task's entry point."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import torch
from torch import nn

from speechada.asr.card import BaseCard, Card, read_card
from speechada.asr.ctc_experiment import CtcExperiment
from speechada.asr.features import Features, FrontEnd, heard_audio
from speechada.asr.illustrations import illustrate
from speechada.asr.model_folder import load_network, save_model
from speechada.asr.normalising import Normaliser
from speechada.asr.pretrained.experiment import PretrainedExperiment
from speechada.asr.schema import SpeechConfig
from speechada.asr.split import Split
from speechada.asr.task import ModelConfig, SpeechTask
from speechada.audio.augment import AugmentConfig
from speechada.audio.spectrogram import log_spectrogram
from speechada.experiment.experiment import Experiment, Role
from speechada.training.batch import Label
from speechada.training.task import Task
from speechada.training.trainer import Workplace

_EXAMPLE_SECONDS = 3
_SPECTRUM_SAMPLE = 200


class SpeechExperiment(CtcExperiment):
    @classmethod
    def of(cls, config: Any, workplace: Workplace) -> Experiment:
        return PretrainedExperiment(config, workplace) if config.pretrained else cls(config, workplace)

    def __init__(self, config: SpeechConfig, workplace: Workplace) -> None:
        given = read_card(Path(config.source_model)) if config.source_model else None
        self.model: ModelConfig = config.model
        if given:
            self.model = replace(
                self.model, spectrogram=given.model.spectrogram, recogniser=given.model.recogniser
            )
            given.model = self.model
        self.time_stride = self.model.recogniser.time_stride
        super().__init__(config, workplace, given)

    def task(self, role: Role) -> Task:
        augment = self.config.augment if role == "adapted" else AugmentConfig()
        return SpeechTask(self.model, len(self.cards[role].tokens) + 1, augment)

    def load_source(self, folder: Path) -> nn.Module:
        return load_network(folder, self._card("source"))

    def save(self, model: nn.Module, mappings: Mapping[str, nn.Module], folder: Path, role: Role) -> None:
        card = replace(self._card(role), spectrum_shift=self._spectrum_shift() if mappings else [])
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
            folder, replace(self._card("adapted"), spectrum_shift=self._spectrum_shift()), mappings, examples
        )

    def _card(self, role: Role) -> Card:
        return cast(Card, self.cards[role])

    def _new_card(self) -> BaseCard:
        return Card(model=self.model)

    def _source_digest(self) -> str:
        return hashlib.sha256(
            Path(str(self.config.source_model), "model.safetensors").read_bytes()
        ).hexdigest()

    def _front_end(self, split: str, warps: Sequence[float] = ()) -> FrontEnd:
        config = self.model.spectrogram
        return FrontEnd(asdict(config), lambda _, samples: log_spectrogram(samples, config))

    def _normaliser(self, split: Split, card: BaseCard) -> Normaliser:
        return split.normaliser(card.normalise)

    def _decode(self, model: nn.Module, split: str, items: Sequence[int], role: Role) -> list[Label]:
        centres = self.model.spectrogram.centres()
        return self._decode_split(model, self.splits[split], items, self.cards[role], centres)

    def _spectrum_shift(self) -> list[float]:
        def mean(features: Features) -> torch.Tensor:
            items = range(0, len(features.lengths), len(features.lengths) // _SPECTRUM_SAMPLE + 1)
            return torch.stack([features[item].float().mean(-1) for item in items]).mean(0)

        shift = mean(self.splits["target_train"].features) - mean(self.splits["source_train"].features)
        return [round(value, 3) for value in shift.tolist()]
