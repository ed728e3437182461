"""What every speech experiment does, whatever its recogniser: splits, tokens, decoding and scoring."""

import logging
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar

from torch import Tensor, nn

from speechada.asr.card import BaseCard
from speechada.asr.data import chosen_lexicon, load_splits
from speechada.asr.decoding import decode
from speechada.asr.features import Features, FrontEnd
from speechada.asr.normalising import Normaliser
from speechada.asr.pretrained.settings import PretrainedConfig, suited_recipe
from speechada.asr.schema import SpeechAddaConfig, SpeechConfig
from speechada.asr.split import Split
from speechada.asr.task import ModelConfig
from speechada.asr.transcripts import choose_units, describe_symbols, new_symbols, too_short
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.experiment.experiment import Experiment, Role, labelled_share
from speechada.experiment.recipes import Recipe
from speechada.methods.logit_discriminator import unwrapped
from speechada.models.layers import with_more_classes
from speechada.scoring.errors import Score, score
from speechada.training.batch import Dataset, Label
from speechada.training.task import Domain
from speechada.training.trainer import Workplace

logger = logging.getLogger(__name__)

_SHOWN = 20


class CtcExperiment(Experiment):
    schema = SpeechConfig
    model_schemas: ClassVar = {"model_family": ModelConfig, "pretrained_family": PretrainedConfig}
    method_schemas: ClassVar = {"adda_family": SpeechAddaConfig}
    configs = "speechada.asr.configs"
    default_groups: ClassVar = {"method": "acal", "model": "small"}

    time_stride: int
    """Input frames to an output frame."""

    @classmethod
    def suited(cls, recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
        return suited_recipe(recipe, overrides)

    def __init__(self, config: SpeechConfig, workplace: Workplace, given: BaseCard | None) -> None:
        """`given` is the card of `source_model`."""
        super().__init__(config, workplace)
        self.config = config
        self.cache = workplace.folder.cache(config.cache_folder)
        self.lexicon = chosen_lexicon(config)
        # The first process may have a corpus to download or synthesise.
        with workplace.processes.first_goes_first():
            utterances = load_splits(config, self.lexicon)
        self.units = choose_units(config, utterances, given.units if given else None)
        self.metric = self.units.metric
        self.splits = {name: self._split(name, part) for name, part in utterances.items()}
        if not any(self.splits["source_train"].transcripts):
            raise InputError("The source corpus has no transcripts, and every method needs them.")
        self.scored_splits = [
            n for n, split in self.splits.items() if "train" not in n and any(split.transcripts)
        ]
        self.notes = self._notes()
        self.cards = self._cards(given)

    @abstractmethod
    def _new_card(self) -> BaseCard: ...

    @abstractmethod
    def _source_digest(self) -> str: ...

    @abstractmethod
    def _front_end(self, split: str, warps: Sequence[float] = ()) -> FrontEnd: ...

    @abstractmethod
    def _normaliser(self, split: Split, card: BaseCard) -> Normaliser: ...

    @abstractmethod
    def _decode(self, model: nn.Module, split: str, items: Sequence[int], role: Role) -> list[Label]: ...

    def training_set(self, domain: Domain, role: Role) -> Dataset:
        split, card = self.splits[f"{domain}_train"], self.cards[role]
        number = {token: index for index, token in enumerate(card.symbols, 1)}
        return Dataset(
            ids=[utterance.id for utterance in split.utterances],
            inputs=split.inputs(self._normaliser(split, card)),
            lengths=split.features.lengths,
            labels=[tuple(number[symbol] for symbol in text) if text else None for text in split.transcripts],
        )

    def predict(self, model: nn.Module, split: str, role: Role) -> Score:
        data, card, processes = self.splits[split], self.cards[role], self.workplace.processes
        items = [item for item, text in enumerate(data.transcripts) if text]
        mine = items[processes.rank :: processes.count]
        labels = self._decode(model, split, mine, role)
        hypotheses = {
            data.utterances[item].id: self.units.scored([card.tokens[token - 1] for token in label])
            for theirs in processes.gather(list(zip(mine, labels, strict=True)))
            for item, label in theirs
        }
        scored = [data.utterances[item] for item in items]
        references = {utterance.id: self.units.reference(utterance) for utterance in scored}
        return score(references, hypotheses, {utterance.id: utterance.speaker for utterance in scored})

    def extend(self, source_model: nn.Module) -> nn.Module:
        model = deepcopy(source_model)
        if added := len(self.cards["adapted"].tokens) - len(self.cards["source"].tokens):
            encoder = unwrapped(model)[0]
            encoder.output = with_more_classes(encoder.get_submodule("output"), added)
        return model

    def digests(self) -> dict[str, str]:
        digests = {name: split.digest() for name, split in self.splits.items()}
        return digests | ({"source_model": self._source_digest()} if self.config.source_model else {})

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
            problems = too_short(utterances, transcripts, features.lengths, self.time_stride)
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
        return Features(
            utterances, self._front_end(name, warps), channel, self.cache, self.workplace.processes
        )

    def _decode_split(
        self, model: nn.Module, data: Split, items: Sequence[int], card: BaseCard, centres: Tensor | None
    ) -> list[Label]:
        lengths = [data.features.lengths[item] for item in items]
        return decode(
            model, data.inputs(self._normaliser(data, card), items), lengths, card.decoding, centres
        )

    def _cards(self, given: BaseCard | None) -> dict[Role, BaseCard]:
        config, start = self.config, given or self._new_card()
        tokens = given.tokens if given else sorted(new_symbols(self.splits["source_train"].transcripts, ()))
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
