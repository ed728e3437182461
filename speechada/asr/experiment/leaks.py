"""Held-out clips that are copies of clips which trained or chose the model. They are not scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from speechada.asr.model.training_audio import TrainingAudio, marks
from speechada.asr.split import Split
from speechada.audio.analysis.fingerprints import copies


@dataclass(frozen=True)
class Leak:
    split: str
    items: frozenset[int]
    size: int
    example: str

    def __str__(self) -> str:
        return (
            f"Of the {self.size} clips of {self.split}, the figures leave out {len(self.items)} whose audio "
            f"trained or chose the model ({self.example})."
        )


def find_leaks(splits: Mapping[str, Split], earlier: Sequence[str] = ()) -> list[Leak]:
    """`earlier` is the `training_audio` of the model that the run starts from, and of any teacher."""
    leaks, known = [], TrainingAudio(earlier)
    for name, split in splits.items():
        if name.endswith("train"):
            continue
        used = [other for other in splits if other.endswith("train") or ("dev" in other and "test" in name)]
        clips = [f"is {each.id} of {other}" for other in used for each in splits[other].utterances]
        prints = [each for other in used for each in splits[other].features.fingerprints]
        found = {
            item: "trained a model that this one learned from"
            for item, each in enumerate(split.utterances)
            if known.has_part_of(each) or known.has_clip(split.features.fingerprints[item])
        }
        originals = copies(split.features.fingerprints, prints)
        found |= {item: clips[original] for item, original in originals.items()}
        if found:
            example = f"{split.utterances[min(found)].id} {found[min(found)]}"
            leaks.append(Leak(name, frozenset(found), len(split.utterances), example))
    return leaks


def marks_of(splits: Sequence[Split], earlier: Sequence[str]) -> list[str]:
    """The `training_audio` of a model that had `earlier`, and has learned from these splits."""
    new = (mark for split in splits for mark in marks(split.utterances, split.features.fingerprints))
    return sorted({*earlier, *new})
