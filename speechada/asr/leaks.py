"""Held-out clips that are copies of clips which trained or chose the model."""

from collections.abc import Mapping
from dataclasses import dataclass

from speechada.asr.split import Split
from speechada.audio.fingerprints import copies


@dataclass(frozen=True)
class Leak:
    split: str
    count: int
    size: int
    example: str

    @property
    def share(self) -> float:
        return self.count / self.size

    def __str__(self) -> str:
        return (
            f"{self.split} is not held out: {self.count} of its {self.size} clips are copies of audio that "
            f"trained or chose the model ({self.example}). Its figure flatters the model: remove the copies."
        )


def find_leaks(splits: Mapping[str, Split]) -> list[Leak]:
    leaks = []
    for name, split in splits.items():
        if name.endswith("train"):
            continue
        used = [other for other in splits if other.endswith("train") or ("dev" in other and "test" in name)]
        clips = [(other, each) for other in used for each in splits[other].utterances]
        prints = [each for other in used for each in splits[other].features.fingerprints]
        if found := copies(split.features.fingerprints, prints):
            own, (other, original) = split.utterances[min(found)], clips[found[min(found)]]
            leaks.append(
                Leak(name, len(found), len(split.utterances), f"{own.id} is {original.id} of {other}")
            )
    return leaks
