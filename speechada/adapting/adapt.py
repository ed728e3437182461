"""Check two corpora, train the candidates, and keep the best."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from speechada.adapting.choices import BASELINE_SETTINGS, Supervision, pretrained_sizes, route_advice, sizes
from speechada.adapting.estimate import in_words, seconds_per_utterance
from speechada.adapting.publish import publish
from speechada.adapting.verdict import SOURCE, pick, verdict
from speechada.asr.data import chosen_lexicon, load_splits, reading_once
from speechada.asr.families.resnet_bigru.family import ResNetFamily
from speechada.asr.schema import SpeechConfig
from speechada.comparison.plan import Planned, plan_runs
from speechada.comparison.rows import Preset, Row
from speechada.comparison.running import check_planned, run_planned
from speechada.corpora.utterance import Splits
from speechada.errors import InputError
from speechada.experiment.compose import load_config
from speechada.experiment.results import read_results
from speechada.methods.cycle import CycleConfig
from speechada.training.hardware import Hardware, set_up_hardware
from speechada.training.processes import local_rank, process_group
from speechada.training.run_folder import RunFolder

logger = logging.getLogger(__name__)

RECIPE = Path(__file__).with_name("recipe.yaml")

_MARK = ".adapt"


def adapt_corpora(folder: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Run or resume in `folder`, and return its `results.json`. `overrides` has the `data` keys."""
    folder = folder.expanduser().resolve()
    if "output_folder" in overrides:
        raise InputError("adapt takes its folder from --out, not from output_folder=.")
    config = cast(SpeechConfig, load_config(RECIPE, {**overrides, "output_folder": folder}))
    hardware = set_up_hardware(config.device, config.precision, local_rank(), config.gains_from_bf16)
    with process_group(hardware.device) as processes, reading_once():
        run_folder = RunFolder(folder, processes.writes)
        if not (folder / _MARK).exists():
            run_folder.refuse_foreign("config.yaml", "runs", "sources")
        processes.wait()
        with run_folder.locked(), run_folder.logging():
            if processes.writes:
                (folder / _MARK).touch()
            splits = load_splits(config, chosen_lexicon(config))
            supervision = Supervision.of(splits, config.target_labels)
            if advice := route_advice(config, splits):
                logger.info("%s", advice)
            runs = _candidates(config, overrides, splits, supervision, hardware)
            check_planned(runs)
            _announce(runs, splits, supervision, hardware)
            run_planned(runs)
            results = _results(runs, supervision)
            if processes.writes:
                winner = next(run for run in runs if run.row.name == results["method"])
                publish(folder, winner.folder, runs[0].folder, results)
            processes.wait()
    return results


def _candidates(
    config: SpeechConfig,
    overrides: Mapping[str, Any],
    splits: Splits,
    supervision: Supervision,
    hardware: Hardware,
) -> list[Planned]:
    """The method first; then, if dev can judge them, the baseline and the source model."""
    if config.pretrained:
        common = {**pretrained_sizes(splits, config.adapt.steps), "merge_adapters": False}
        baseline: dict[str, Any] = {"method": supervision.pretrained_baseline}
    else:
        fixed = config.model.name if "model" in overrides else None
        if config.source_model:
            fixed = fixed or ResNetFamily(config.source_model, None, hardware).card.model.name
        common = sizes(splits, hardware.device.type == "cuda", fixed)
        baseline = {**BASELINE_SETTINGS, "method": supervision.baseline}
    common |= {key: value for key, value in overrides.items() if key.split(".")[0] != "method"}
    own = {key: value for key, value in overrides.items() if key.split(".")[0] == "method"}
    settings = {config.method.name: common | own}
    if supervision.has_dev:
        if not (config.pretrained and config.method.IS_BASELINE):
            settings.setdefault(baseline["method"], baseline | common)
        settings.setdefault(SOURCE, {**common, "method": SOURCE})
    rows = [Row(name, name, each) for name, each in settings.items()]
    return plan_runs(RECIPE, Preset("", rows), 1, {}, Path(str(config.output_folder)))


def _announce(runs: Sequence[Planned], splits: Splits, supervision: Supervision, hardware: Hardware) -> None:
    config = cast(SpeechConfig, runs[0].config)
    passes = float(config.pretrain.steps * config.pretrain.batch_size if runs[0].source else 0)
    for run in runs:
        schedule, method = run.config.adapt, run.config.method
        batch = {"source": schedule.batch_size, "target": schedule.target_batch_size}
        views = 2 + 2 / method.generator_every if isinstance(method, CycleConfig) else 1
        passes += schedule.steps * views * sum(batch[domain] for domain in method.needs())
    seconds = passes * seconds_per_utterance(
        cast(SpeechConfig, runs[0].source or config), splits["source_train"], hardware
    )
    start = f"{config.pretrain.steps} steps of pretraining" if runs[0].source else "the given source model"
    logger.info(
        "Plan: model=%s on %s; %s; then %d steps of %s %s "
        "(%d target utterances with transcripts, %d without).",
        *(
            config.model.name,
            hardware.describe(),
            start,
            config.adapt.steps,
            supervision.kind,
            config.method.name,
        ),
        *(supervision.transcribed, supervision.untranscribed),
    )
    if len(runs) > 1:
        logger.info("Target dev will choose among %s.", ", ".join(run.row.name for run in runs))
    logger.info("From start to end, this takes about %s.", in_words(seconds))


def _results(runs: Sequence[Planned], supervision: Supervision) -> dict[str, Any]:
    candidates = {run.row.name: read_results(run.folder) for run in runs}
    kept = pick(candidates, supervision.has_dev)
    source = read_results(Path(str(runs[0].source.output_folder))) if runs[0].source else candidates[kept]
    spent = {
        clock: {
            "pretrain": source[clock]["pretrain"],
            "adapt": round(sum(each[clock]["adapt"] for each in candidates.values()), 1),
        }
        for clock in ("seconds", "cpu_seconds")
    }
    return {
        **candidates[kept],
        **spent,
        "selected_by": "target_dev" if supervision.has_dev else candidates[kept]["selected_by"],
        "supervision": supervision.kind,
        "candidates": {name: each["after"].get("target_dev") for name, each in candidates.items()},
        "verdict": verdict(candidates, kept, supervision.has_dev),
    }
