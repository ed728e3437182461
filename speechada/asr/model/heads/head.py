"""The Head contract: a loss, a search, word times, the check of lengths, and what they cost."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from speechada.asr.model.card import Card
from speechada.asr.model.decoding.bias import Weights, WordBias, both
from speechada.asr.model.decoding.hypothesis import Bias, Hypothesis, Request
from speechada.asr.model.encoders.encoder import Encoder
from speechada.asr.model.heads.own_bias import own_biases
from speechada.asr.model.tokenizers import Tokenizer, Transcriber
from speechada.asr.split import Split
from speechada.corpora.utterance import Utterance
from speechada.text.lm.word_frequencies import frequencies, rare_word_marks
from speechada.training.batch import Batch, Dataset, Label
from speechada.training.compute.devices import to_device
from speechada.training.task import Outputs

PseudoLabeller = Callable[[nn.Module, Batch], tuple[list[Label], Tensor]]
"""As `Task.pseudo_label`."""

_EXAMPLES = 16


class Costs(NamedTuple):
    """The first three are for one clip, in passes of the encoder, forward and backward."""

    training: float
    pseudo_label: float
    search: float
    first_labels: int = 0
    """The clips that the source model transcribes before a run that has no transcripts."""
    whole_window: bool = False
    """Whether a model that has not been adapted must hear its encoder's longest input for each clip."""


class Head(ABC):
    COSTS: ClassVar[Costs]
    BIAS: ClassVar[Weights]
    """How far its search leans to a language model and to hotwords."""
    FRAME_LOGITS: ClassVar[bool] = False
    """Whether its network gives logits for each frame, which some methods compare."""

    def __init__(self, card: Card, encoder: Encoder, tokenizer: Tokenizer) -> None:
        self.card, self.encoder, self.tokenizer = card, encoder, tokenizer

    @abstractmethod
    def new_network(self) -> nn.Module:
        """The encoder's layers with this head on them. Of a pretrained model, only the adapters are new."""

    @abstractmethod
    def loss(self, network: nn.Module, outputs: Outputs, labels: Sequence[Label]) -> Tensor:
        """Per token, `[batch]`."""

    @abstractmethod
    def pseudo_labeller(self, transcripts: Sequence[Label]) -> PseudoLabeller:
        """`transcripts` are those that the run may learn from."""

    @abstractmethod
    def search(
        self, network: nn.Module, inputs: Tensor, lengths: Tensor, request: Request
    ) -> list[Hypothesis]:
        """The best tokens for each item of `[batch, width, time]`, with their spans if requested."""

    @abstractmethod
    def misfit(self, utterance: Utterance, label: Label, frames: int) -> str | None:
        """Why the network cannot learn this label from so many input frames, if it cannot."""

    @abstractmethod
    def beyond_weights(self) -> dict[str, object]:
        """The parts of its search that no file of weights holds, each with whether this model has it."""

    def pipeline_options(self, is_long: bool) -> dict[str, Any]:
        """With which transformers' pipeline runs it on a clip, or on a recording of over 30 s."""
        return {"chunk_length_s": 20} if is_long else {}

    def examples(self, outputs: Outputs, batch: Batch) -> Tensor:
        """As `Task.examples`."""
        shares = (torch.arange(_EXAMPLES) + batch.uniform()) / _EXAMPLES
        return to_device((shares * outputs.lengths[:, None]).long(), outputs.logits.device)

    def fewest_frames(self, label: Label) -> int:
        """The input frames that speech with this label keeps, however fast it is made."""
        return 1

    def retimed(self, label: Label, ratio: float, delay: int = 0) -> Label:
        """The label of speech that was made `ratio` times as long, and then put `delay` frames later."""
        return label

    def taught(self, splits: Sequence[Split]) -> Card:
        """The card of a model that learns from these splits."""
        card = self.tokenizer.taught(splits)
        language, units = card.known_language, card.units
        applies = self.FRAME_LOGITS and units.metric == "WER" and card.decoding.word_weight
        if not (applies and language and frequencies(language)):
            return replace(card, decoding=replace(card.decoding, word_weight=0.0))
        words = (
            word for split in splits for text in split.transcripts for word in "".join(text or ()).split()
        )
        return replace(card, own_words=sorted({*card.own_words, *rare_word_marks(words, language)}))

    def own_bias(self) -> Bias | None:
        """For one batch, what the card leans every search to."""
        return self._for_batch(self._own_biases)

    def _for_batch(self, biases: Sequence[WordBias]) -> Bias | None:
        return reduce(both, (each.for_tokens(self.tokenizer.spelling) for each in biases), None)

    @cached_property
    def _own_biases(self) -> list[WordBias]:
        return own_biases(self.card, self.BIAS)

    def training_data(self, split: Split, data: Dataset, transcribe: Transcriber) -> Dataset:
        """`data` as it is trained on. It may have other labels, and further items."""
        labels = list(data.labels)
        for item, target in enumerate(self.tokenizer.targets(split, transcribe)):
            if target and not self.misfit(split.utterances[item], target, data.lengths[item]):
                labels[item] = target
        return replace(data, labels=labels)

    def longest_example(self, seconds: float) -> float:
        """The most that an item of `training_data` can last, if no clip is longer than this."""
        return seconds

    def rough(self) -> Card:
        """The card with which the same network is searched faster and less exactly, if there is one."""
        decoding = self.card.decoding
        return replace(self.card, decoding=replace(decoding, int8=decoding.int8 or self.encoder.int8))

    def is_hallucinated(self, found: Hypothesis, audio: Callable[[], np.ndarray]) -> bool:
        """Whether the model wrote `found` for a clip in which nobody speaks. `audio` reads that clip."""
        return False
