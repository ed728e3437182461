"""`teacher=MODEL`: a larger model transcribes the untranscribed training speech, once."""

import logging
from dataclasses import dataclass, replace
from itertools import chain

from speechada.asr.experiment.preparation import Preparation
from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.model.families.family import Model, Opening
from speechada.asr.model.families.registry import open_model
from speechada.asr.split import Split
from speechada.errors import InputError
from speechada.text.lm.word_frequencies import is_fragment
from speechada.text.words import split_words
from speechada.training.trainer import Workplace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Teaching:
    digest: str
    """Of the teacher's weights."""
    training_audio: list[str]
    """The teacher's. A clip that it learned from is not held out from its pupil either."""
    texts: dict[str, str]
    """By the clip's ID."""

    def labelled(self, split: Split, pupil: Model) -> Split:
        """The split with the teacher's transcripts, wherever it has none and the pupil can learn them.

        A pupil learns a spelling from one example, so it gets no transcript with a fragment of a word.
        """
        utterances, transcripts, units = list(split.utterances), list(split.transcripts), pupil.card.units
        own = {word for text in transcripts if text for word in split_words(units.rule(units.text(text)))}
        language, items = pupil.card.known_language, set()
        for item, each in enumerate(split.utterances):
            taught = replace(each, words=self.texts.get(each.id), phones=None)
            symbols = units.symbols(taught)
            if not symbols or pupil.misfit(taught, symbols, split.features.lengths[item]):
                continue
            new = set(split_words(units.rule(taught.words or ""))) - own
            if not (language and any(is_fragment(word, language) for word in new)):
                utterances[item], transcripts[item] = taught, symbols
                items.add(item)
        return Split(utterances, transcripts, split.features, items)


def teach(config: SpeechConfig, split: Split, workplace: Workplace) -> Teaching:
    pairs = zip(split.utterances, split.transcripts, strict=True)
    clips = [replace(each, words=None, phones=None) for each, text in pairs if not text]
    processes = workplace.processes
    with processes.first_goes_first():
        teacher = open_model(str(config.teacher), Opening(workplace.hardware), config.language)
    if teacher.card.units.kind == "phones":
        raise InputError(f"{config.teacher} writes phones, and a teacher must write words.")
    teacher = teacher.changed(decoding=replace(teacher.card.decoding, int8=True))
    logger.info("%s transcribes %d clips.", config.teacher, len(clips))
    preparation = Preparation(config, teacher, workplace)
    heard = preparation.split("target_train", clips)
    mine = list(range(processes.rank, len(heard.utterances), processes.count))
    written = preparation.decode(teacher, teacher.load(), "target_train", heard, mine)
    texts = [
        (heard.utterances[item].id, teacher.card.units.text(each))
        for item, each in zip(mine, written, strict=True)
    ]
    found = {name: text for name, text in chain.from_iterable(processes.gather(texts)) if text}
    return Teaching(teacher.family.digest, teacher.card.training_audio, found)
