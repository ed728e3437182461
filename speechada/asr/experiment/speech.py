"""The speech experiment, whatever its recogniser: splits, tokens, decoding and scoring."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import torch
from torch import nn

from speechada.asr.experiment.choose_units import choose_units
from speechada.asr.experiment.data import Inputs, chosen_lexicon
from speechada.asr.experiment.illustrations import as_clip, illustrate
from speechada.asr.experiment.leaks import find_leaks, marks_of
from speechada.asr.experiment.notes import run_notes
from speechada.asr.experiment.preparation import Preparation
from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.experiment.speechbrain_augment import TaskWithSteps, TrainingClips
from speechada.asr.experiment.teacher import teach
from speechada.asr.features import Features, heard_audio
from speechada.asr.model.ancestors import ancestors_of
from speechada.asr.model.card import Card
from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.families.family import Model
from speechada.asr.model.families.registry import read_any_card
from speechada.asr.model.folder import save_model
from speechada.asr.model.interpolation import interpolated
from speechada.asr.model.readme import write_readme
from speechada.asr.model.split_record import record_of
from speechada.asr.model.task import SpeechTask
from speechada.asr.split import Split
from speechada.audio.augment.backgrounds import Background, backgrounds_of
from speechada.audio.augment.spec_augment import AugmentConfig
from speechada.audio.augment.speechbrain_steps import Step
from speechada.audio.io.sound import AudioError
from speechada.corpora.checks.bandwidth import group_bandwidth
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.models.drawn_generator import described
from speechada.report.clips import Clip
from speechada.runs.experiment import Experiment, Role
from speechada.scoring.errors import Score, score
from speechada.training.batch import Dataset
from speechada.training.task import Domain, Task
from speechada.training.trainer import Workplace, seed_torch

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LANGUAGE_SAMPLE = 12
_EXAMPLE_SECONDS = 3
_SPECTRUM_SAMPLE = 200
_PAIRS = {"an4": "AN4's men → women", "fsdd": "AN4's men → FSDD", "speechocean": "adults → children"}


def _begun_with(folder: Path) -> Card | None:
    """The card that a run stored of its source model."""
    with suppress(InputError):  # The run is new, or has lost the folder and will write it again.
        return read_any_card(folder)
    return None


class SpeechExperiment(Experiment):
    schema = SpeechConfig

    def __init__(self, config: SpeechConfig, workplace: Workplace, inputs: Inputs | None = None) -> None:
        super().__init__(config, workplace)
        self.config, inputs = config, inputs or Inputs()
        self._steps = [Step(text) for text in config.augment.speechbrain]
        self.lexicon = chosen_lexicon(config)
        begun = _begun_with(workplace.folder.path / "source_model")
        # The first process may have a corpus or a model to download.
        with workplace.processes.first_goes_first():
            self._text, utterances = inputs.text(config), inputs.splits(config)
            self.family = family = inputs.family(config, workplace.hardware, begun)
        sample = [
            heard_audio(each, config.target_channel) for each in _sample(utterances.get("target_train", []))
        ]
        rivals = family.set_language(config.language, sample)
        self.units = choose_units(config, utterances, family.card.units if config.source_model else None)
        self.metric = self.units.metric
        trained = family.model().changed(units=self.units).for_training()
        self._preparation = Preparation(config, trained, workplace)
        self.splits = {name: self._preparation.split(name, part) for name, part in utterances.items()}
        spoken = None
        if self._text and config.speaks_text:
            untouched = family.model().changed(units=self.units)
            spoken = inputs.spoken = inputs.spoken or self._text.speak(untouched, workplace)
            source = [*utterances.get("source_train", []), *spoken.utterances]
            # Any recorded source has passed already, and a clip that we made is not the user's to mend.
            lenient = Preparation(replace(config, skip_bad=True), trained, workplace)
            split, made = lenient.split("source_train", source), {each.id for each in spoken.utterances}
            items = {item for item, each in enumerate(split.utterances) if each.id in made}
            self.splits["source_train"] = replace(split, machine_made=items)
        self._training = {name: split for name, split in self.splits.items() if name.endswith("train")}
        if config.has_source and not any(self.splits["source_train"].transcripts):
            raise InputError("The source corpus has no transcripts, and every method needs them.")
        self._teaching = None
        if config.teacher:
            if self.units.kind == "phones":
                raise InputError("A teacher writes words, and this run learns phones. Leave teacher= out.")
            own = self.splits.get("target_train")
            if own is None or all(own.transcripts):
                raise InputError(
                    "A teacher labels speech with no transcripts. Give some with --untranscribed."
                )
            self._teaching = inputs.teaching = inputs.teaching or teach(config, own, workplace)
            self._training["target_train"] = self._teaching.labelled(own, trained)
        self._leaks = find_leaks(self.splits, [*family.card.training_audio, *self._teachers_audio])
        self._ancestors, self._record = ancestors_of(family), record_of(utterances, family.card.split)
        if workplace.folder.writes:
            inputs.rounds.pin(workplace.folder.path)
        self._copies = {each.split: each.items for each in self._leaks}
        self.scored_splits = [
            name
            for name, split in self.splits.items()
            if "train" not in name and any(split.transcripts[item] for item in self._held_out(name))
        ]
        self.models = self._models(self._best_of(rivals) if rivals else family.card)
        self.notes = [*run_notes(config, self.models, self.splits), *map(str, self._leaks)]
        self.notes += spoken.notes if spoken and config.trains else []
        if config.augment.backgrounds and config.trains:
            self.notes.append(f"Recordings whose pauses served as backgrounds: {len(self._backgrounds)}.")
        if self._teaching and config.trains:
            written, kept = len(self._teaching.texts), len(self._training["target_train"].machine_made)
            self.notes.append(
                f"{config.teacher} transcribed {written} clips, and {kept} were fit to learn from."
            )

    def task(self, role: Role) -> Task:
        model = self.models[role]
        if role == "source" or not self.config.trains:
            return SpeechTask(model.head, AugmentConfig())
        labels = [*self.training_set("source", role).labels, *self.training_set("target", role).labels]
        if self._text and not self.config.speaks_text:
            labels += [model.tokenizer.label(each, each) for each in self._text.sentences(self.units)]
        if self._text:
            model = model.under(self._text.guiding(model.card))
        head = model.changed(spectrum_shift=self._spectrum_shift).head
        task = SpeechTask(head, self.config.augment, list(filter(None, labels)), self._backgrounds)
        if not self._steps:
            return task
        domains: list[Domain] = [each for each in get_args(Domain) if f"{each}_train" in self.splits]
        clips = {each: TrainingClips(model, self.splits[f"{each}_train"]) for each in domains}
        return TaskWithSteps(task, self._steps, self.config.augment.speechbrain_share, clips)

    def training_set(self, domain: Domain, role: Role) -> Dataset:
        if f"{domain}_train" not in self.splits:
            return Dataset([], [], [], [])
        return _dataset(self.splits[f"{domain}_train"], self.models[role])

    def training_data(self, domain: Domain, role: Role) -> Dataset:
        name, source = f"{domain}_train", self.models["source"]

        def transcribe(items: Sequence[int], rough: bool = False) -> list[str]:
            model = source.under(source.head.rough()) if rough else source
            return list(map(self.units.text, self._written(model, model.load(), name, items)))

        split, model = (self._training if role == "adapted" else self.splits)[name], self.models[role]
        return model.head.training_data(split, _dataset(split, model), transcribe)

    def predict(self, model: nn.Module, split: str, role: Role) -> Score:
        data = self.splits[split]
        items = [
            item
            for item in self._held_out(split)
            if data.transcripts[item] or self.units.can_score(data.utterances[item])
        ]
        return self._score(self.models[role], model, split, items)

    def _score(self, model: Model, network: nn.Module, split: str, items: Sequence[int]) -> Score:
        scored = [self.splits[split].utterances[item] for item in items]
        references = {utterance.id: self.units.reference(utterance) for utterance in scored}
        hypotheses = map(self.units.scored, self._written(model, network, split, items), scored)
        speakers = {utterance.id: utterance.speaker for utterance in scored}
        return score(references, dict(zip(references, hypotheses, strict=True)), speakers)

    def unbuilt(self, method: nn.Module) -> list[str]:
        """A source model brings its own features and recogniser, whatever `model` has."""
        return super().unbuilt(method) + self.family.replaced_groups()

    def extend(self, source_model: nn.Module) -> nn.Module:
        return self.family.extend(source_model, self.models["source"].card, self.models["adapted"].card)

    def finish(self, model: nn.Module, source_model: nn.Module) -> nn.Module:
        return interpolated(model, source_model, self.config.interpolation)

    def load_source(self, folder: Path) -> nn.Module:
        seed_torch(f"{self.config.seed}/adapters")
        return self.models["source"].load()

    def save(self, model: nn.Module, mappings: Mapping[str, nn.Module], folder: Path, role: Role) -> None:
        card = replace(self.models[role].card, spectrum_shift=self._spectrum_shift if mappings else [])
        taught = self._teachers_audio if role == "adapted" and self.config.trains else []
        card.training_audio = marks_of(self._learned_from(role), [*card.training_audio, *taught])
        card.ancestors, card.split = self._ancestors, self._record if role == "adapted" else card.split
        if role == "source" or not self.config.merge_adapters:
            card = self.family.in_adapters(card)
        save_model(folder, Model(self.family, card), model, mappings, self.lexicon)

    def document(self, folder: Path, results: Mapping[str, Any]) -> None:
        write_readme(folder, results, self.config.language)

    def illustrate(
        self, models: Mapping[Role, nn.Module], mappings: Mapping[str, nn.Module], folder: Path
    ) -> None:
        if not mappings or not isinstance(self.family.encoder, SpectrogramEncoder):
            return
        examples = {}
        for domain in ("source", "target"):
            utterances = (self.splits.get(f"{domain}_dev") or self.splits[f"{domain}_train"]).utterances
            near = sorted(utterances, key=lambda each: abs(each.duration - _EXAMPLE_SECONDS))[:2]
            examples[domain] = list(self._still_heard(domain, near))
        model = self.models["adapted"].changed(spectrum_shift=self._spectrum_shift)
        illustrate(folder, model, mappings, examples)

    def clips(self, split: str, ids: Sequence[str]) -> dict[str, Clip]:
        shown = (each for each in self.splits[split].utterances if each.id in ids)
        return {each.id: as_clip(samples) for each, samples in self._still_heard(split, shown)}

    def digests(self) -> dict[str, str]:
        digests = {name: split.digest() for name, split in self.splits.items()}
        digests |= {"teacher": self._teaching.digest} if self._teaching else {}
        if self._text:
            digests["text"] = hashlib.sha256(repr(replace(self._text.text, notes=())).encode()).hexdigest()
        return digests | ({"source_model": self.family.digest} if self.config.source_model else {})

    def describe(self) -> dict[str, Any]:
        data = {name: split.describe() for name, split in self.splits.items()}
        leaked = {each.split: len(each.items) / each.size for each in self._leaks}
        found = {"model": self.family.describe(), "data": data, "notes": self.notes, "leaked": leaked}
        given = {"text": self._text, "teacher": self._teaching}
        found["taught_by"] = [name for name, each in given.items() if each and self.config.trains]
        found["left_out"] = {split: len(items) for split, items in self._copies.items()}
        if pair := _PAIRS.get(self.config.corpus):
            found["pair"] = " through ".join(filter(None, [pair, self.config.target_channel]))
        return found | ({"resampled": "utterances"} if self.config.corpus == "fsdd" else {})

    def learned(self, mappings: Mapping[str, nn.Module]) -> list[str]:
        return described(mappings["source_to_target"]) if "source_to_target" in mappings else []

    @property
    def _teachers_audio(self) -> list[str]:
        return self._teaching.training_audio if self._teaching else []

    def _best_of(self, cards: Sequence[Card]) -> Card:
        """By a greedy search of some training clips."""
        items = _sample([item for item, text in enumerate(self.splits["target_train"].transcripts) if text])
        network = self.family.model().load()

        def error_rate(card: Card) -> float:
            model = Model(self.family, replace(card, units=self.units, decoding=card.decoding.with_beam(1)))
            return self._score(model, network, "target_train", items).error_rate

        return min(cards, key=error_rate) if items else cards[0]

    def _held_out(self, split: str) -> list[int]:
        """The items that are no copies of audio which trained or chose the model."""
        copies = self._copies.get(split, frozenset())
        return [item for item in range(len(self.splits[split].utterances)) if item not in copies]

    def _learned_from(self, role: Role) -> list[Split]:
        config = self.config
        domains = set() if config.source_model else {"source"}
        if role == "adapted":
            domains |= {*config.method.needs(), *config.train_on}
        return [self.splits[name] for domain in domains if (name := f"{domain}_train") in self.splits]

    def _still_heard(
        self, split: str, utterances: Iterable[Utterance]
    ) -> Iterator[tuple[Utterance, np.ndarray]]:
        """Training needs only features, so audio that has moved since must not cost the run its results."""
        channel = self.config.channel_of(split)
        for utterance in utterances:
            try:
                yield utterance, heard_audio(utterance, channel)
            except AudioError as error:
                logger.warning("The report cannot play %s: %s", utterance.id, error)

    def _written(self, model: Model, network: nn.Module, split: str, items: Sequence[int]) -> list[list[str]]:
        """What the model writes for each item. The processes share the work."""
        processes = self.workplace.processes
        mine = items[processes.rank :: processes.count]
        # The figures are those of the folder that is handed over, which holds no transcripts.
        written = self._preparation.decode(model.stored, network, split, self.splits[split], mine)
        found = dict(chain.from_iterable(processes.gather(list(zip(mine, written, strict=True)))))
        return [found[item] for item in items]

    @cached_property
    def _spectrum_shift(self) -> list[float]:
        """A pretrained model hears the mean spectrum, so its generators learn this themselves."""
        if self.config.pretrained or "source_train" not in self.splits:
            return []

        def mean(features: Features) -> torch.Tensor:
            items = _sample(range(len(features.lengths)), _SPECTRUM_SAMPLE)
            return torch.stack([features[item].float().mean(-1) for item in items]).mean(0)

        shift = mean(self.splits["target_train"].features) - mean(self.splits["source_train"].features)
        return [round(value, 3) for value in shift.tolist()]

    @cached_property
    def _backgrounds(self) -> Sequence[Background]:
        model, split = self.models["adapted"], self.splits.get("target_train")
        if (
            not self.config.augment.backgrounds
            or not split
            or not isinstance(model.encoder, SpectrogramEncoder)
        ):
            return []
        spectrum, inputs = model.encoder.spectrum, split.inputs(model.card)
        computed = 1.0 if spectrum.removes_mean else spectrum.scale
        items = _sample(range(len(inputs)), _SPECTRUM_SAMPLE)
        heard = ((split.features[item].float() / computed, inputs[item] / spectrum.scale) for item in items)
        return backgrounds_of(heard, spectrum.centres)

    def _bandwidth(self, split: str, most: float) -> float:
        found = group_bandwidth(self.splits[split].utterances) if split in self.splits else None
        return min(found or most, most)

    def _models(self, card: Card) -> dict[Role, Model]:
        config = self.config
        decoding = replace(card.decoding, beam=config.decoding.beam, int8=config.decoding.int8)
        source = Model(self.family, card)
        source = source.changed(units=self.units, decoding=decoding, trim_silence=config.trim_silence)
        if not config.source_model:
            source = source.taught([self.splits["source_train"]] if config.has_source else [])
            source = source.changed(bandwidth=self._bandwidth("source_train", source.card.bandwidth))
        adapted = source.changed(normalise=config.normalise, decoding=config.decoding)
        # Where nothing is trained, a pretrained model must come back as it is, with no new head.
        if config.trains or not config.pretrained:
            if self._text and config.trains:
                adapted = adapted.under(self._text.given_to(adapted.card))
            adapted = adapted.taught(list(self._training.values()))
            adapted = adapted.changed(bandwidth=self._bandwidth("target_train", adapted.card.bandwidth))
        else:
            own = replace(config.decoding, text_weight=decoding.text_weight, word_weight=decoding.word_weight)
            adapted = adapted.changed(decoding=own)
        features = (self.splits.get("source_train") or self.splits["target_train"]).features
        speech = (features[item] for item in range(len(features.lengths)))
        return {"source": source, "adapted": adapted.under(adapted.card.with_moments(speech))}


def _dataset(split: Split, model: Model) -> Dataset:
    ids = [utterance.id for utterance in split.utterances]
    return Dataset(ids, split.inputs(model.card), split.features.lengths, model.tokenizer.labels(split))


def _sample(items: Sequence[T], most: int = _LANGUAGE_SAMPLE) -> Sequence[T]:
    return items[:: len(items) // most + 1]
