"""Which model `adapt` hands back, and why, in sentences."""

from collections.abc import Mapping
from typing import Any

SOURCE = "source_only"

Results = Mapping[str, Any]


def pick(candidates: Mapping[str, Results], has_dev: bool) -> str:
    """The lowest error on target dev; in a tie, the source model. With no dev, the first candidate."""
    if not has_dev:
        return next(iter(candidates))
    return min(candidates, key=lambda name: (candidates[name]["after"]["target_dev"], name != SOURCE))


def verdict(candidates: Mapping[str, Results], kept: str, has_dev: bool) -> list[str]:
    results = candidates[kept]
    metric, before, after = results["metric"], results["before"], results["after"]
    if has_dev:
        rates = ", ".join(
            f"{_name(name)} {run['after']['target_dev']:.2f}" for name, run in candidates.items()
        )
        sentences = [f"Kept {_name(kept)}: no other model has a lower {metric} on target dev ({rates})."]
    else:
        sentences = [f"Kept {kept} at its last step: no target dev transcripts were used to choose a model."]
    if kept == SOURCE:
        return [*sentences, "Adaptation did not help, so the model is the source model."]
    if "target_test" in after:
        change = "fell" if after["target_test"] < before["target_test"] else "did not fall: it went"
        sentences.append(
            f"On the target's test set, {metric} {change} from {before['target_test']:.2f} "
            f"to {after['target_test']:.2f}."
        )
    elif has_dev:
        sentences.append("There is no target test set. Dev chose the model, so its gain is optimistic.")
    elif "target_dev" not in after:
        sentences.append(
            "The gain is unmeasured, because no held-out target speech has transcripts. Transcribe a few "
            "minutes from other speakers, and run `speechada evaluate` on the run's folders `model` and "
            "`source_model`."
        )
    return sentences


def _name(method: str) -> str:
    return "the source model" if method == SOURCE else method
