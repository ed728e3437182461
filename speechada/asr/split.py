"""One split's utterances, with their features and the transcripts that the run may use."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from speechada.asr.features import Features
from speechada.asr.model.card import Card
from speechada.asr.normalising import Normaliser
from speechada.asr.units import Symbols
from speechada.corpora.problems import counted
from speechada.corpora.utterance import Utterance, known_speakers


@dataclass
class Split:
    utterances: Sequence[Utterance]
    transcripts: Sequence[Symbols]
    features: Features
    machine_made: Collection[int] = ()
    """The items with a teacher's transcript or a synthesiser's speech. Their style may not be the others'."""
    _normalisers: dict[str, Normaliser] = field(default_factory=dict)

    def normaliser(self, card: Card) -> Normaliser:
        if card.normalise not in self._normalisers:
            speech = ((each.speaker, self.features[item]) for item, each in enumerate(self.utterances))
            self._normalisers[card.normalise] = Normaliser(card.normalise, speech, card.input_moments)
        return self._normalisers[card.normalise]

    def inputs(self, card: Card, items: Sequence[int] | None = None) -> Sequence[Tensor]:
        """The networks' inputs for `items`, or for all, read when they are asked for."""
        return _Inputs(self, self.normaliser(card), range(len(self.utterances)) if items is None else items)

    def digest(self) -> str:
        pairs = zip(self.utterances, self.transcripts, strict=True)
        rows = [(each.id, each.speaker, text) for each, text in pairs]
        return hashlib.sha256(json.dumps([self.features.digest, rows]).encode()).hexdigest()

    def describe(self) -> str:
        known = known_speakers(self.utterances)
        speakers = counted(len(known), "speaker") if known else "speakers unknown"
        minutes = sum(each.duration for each in self.utterances) / 60
        labelled = sum(text is not None for text in self.transcripts)
        count = counted(len(self.utterances), "utterance")
        return f"{count} ({labelled} transcribed), {speakers}, {minutes:.1f} min"


@dataclass
class _Inputs(Sequence[Tensor]):
    split: Split
    normalise: Normaliser
    items: Sequence[int]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        item = self.items[index]
        return self.normalise(self.split.utterances[item].speaker, self.split.features[item])
