"""Which model `adapt` hands back, and why, in sentences."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechada.report.systems import Metric, best_split, read_predictions, scored, shared_items
from speechada.report.verdict import change_in_words

SOURCE = "source_only"

Results = Mapping[str, Any]


def pick(candidates: Mapping[str, Results], has_dev: bool) -> str:
    """The lowest error on target dev; in a tie, the source model. With no dev, the first candidate."""
    if not has_dev:
        return next(iter(candidates))
    return min(candidates, key=lambda name: (candidates[name]["after"]["target_dev"], name != SOURCE))


def verdict(candidates: Mapping[str, Results], kept: str, has_dev: bool) -> list[str]:
    results = candidates[kept]
    metric = results["metric"]
    if has_dev:
        rates = ", ".join(
            f"{_name(name)} {run['after']['target_dev']:.2f}" for name, run in candidates.items()
        )
        sentences = [f"Kept {_name(kept)}: no other model has a lower {metric} on target dev ({rates})."]
    else:
        sentences = [f"Kept {kept} at its last step: no target dev transcripts were used to choose a model."]
    if not {"target_dev", "target_test"} & results["after"].keys():
        sentences.append(
            "The gain is unmeasured, because no held-out target speech has transcripts. Transcribe a few "
            "minutes from other speakers, and run `speechada evaluate` on the run's folders `model` and "
            "`source_model`."
        )
    return sentences


def compared(folders: Mapping[str, Path], candidates: Mapping[str, Results]) -> list[dict[str, Any]]:
    """Each candidate's figures, and how it differs from the source model on the split that judges them."""
    rows = []
    for name, results in candidates.items():
        if len(candidates) > 1 and (split := best_split("target", results["after"])):
            runs = [read_predictions(folders[name])]
            pair = (scored(name, runs, when, shared_items(runs, [split])) for when in ("after", "before"))
            change = (
                ""
                if name == SOURCE
                else change_in_words(next(pair), next(pair), split, Metric(results["metric"]))
            )
            rows.append({"name": name, "after": results["after"], "change": change})
    return rows


def best_loser(candidates: Mapping[str, Results], kept: str) -> str | None:
    """Where the source model is kept, the candidate that came nearest to it."""
    others = {name: each for name, each in candidates.items() if name != SOURCE}
    return pick(others, True) if kept == SOURCE and others else None


def claim_for_source(name: str, loser: Results) -> dict[str, Any]:
    """The source model compared with itself would say nothing, so the figures are its best rival's."""
    return {
        "outcome": "unclear",
        "headline": "Adaptation did not help on dev, so the model is the source model.",
        "sentences": [
            f"The best of the others was {name}. It was not kept, and these figures are its own.",
            *loser.get("claim", {}).get("sentences", []),
        ],
    }


def _name(method: str) -> str:
    return "the source model" if method == SOURCE else method
