"""Running a comparison. Each run resumes on its own, so repeating the command resumes the whole."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechada.comparison.plan import Planned, plan_runs
from speechada.comparison.rows import Preset
from speechada.comparison.table import tabulate
from speechada.experiment.pipeline import check_experiment, run_experiment
from speechada.experiment.stage import SHARED_STAGES
from speechada.experiment.stored_config import check_same_config
from speechada.files import write_json
from speechada.report.page import write_comparison_report
from speechada.training.hardware import pick_device
from speechada.training.processes import local_rank, process_group
from speechada.training.run_folder import RunFolder

logger = logging.getLogger(__name__)


def run_comparison(
    recipe: Path, preset: Preset, seeds: int, overrides: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    """Run or resume every row, write `comparison.json` and the report, and return the former."""
    folder = folder.expanduser().resolve()
    if not (folder / "runs").is_dir() or (folder / "config.yaml").exists():
        RunFolder(folder).refuse_foreign("config.yaml")
    runs = plan_runs(recipe, preset, seeds, overrides, folder)
    with process_group(pick_device(runs[0].config.device, local_rank())) as processes:
        check_planned(runs)
        run_planned(runs)
        comparison = tabulate(preset.title, runs, folder)
        if processes.writes:
            comparison["claim"] = write_comparison_report(folder, comparison)
            write_json(folder / "comparison.json", comparison)
        return processes.gather(comparison)[0]


def run_planned(runs: Sequence[Planned]) -> None:
    pretrained = set()
    for number, run in enumerate(runs, 1):
        if run.source and run.source.output_folder not in pretrained:
            run_experiment(run.source)
            pretrained.add(run.source.output_folder)
        logger.info("run %d of %d: %s, seed %d", number, len(runs), run.row.label, run.config.seed)
        run_experiment(run.config, _twins(run, runs[: number - 1]))


def _twins(run: Planned, finished: Sequence[Planned]) -> dict[str, Path]:
    """By stage, a run that has already made the updates that this one would."""
    return {
        stage: other.folder
        for stage in SHARED_STAGES
        for other in finished
        if RunFolder(other.folder).checkpoint(stage).exists() and run.shares(stage, other)
    }


def check_planned(runs: Sequence[Planned]) -> None:
    """A row that cannot run must stop the comparison before the first one trains."""
    checked = set()
    for run in runs:
        if run.source:
            # The source model's path follows from other settings: name those, which the user changed.
            check_same_config(run.config, RunFolder(run.folder), "source_model")
        if run.row.name not in checked:
            checked.add(run.row.name)
            waits = run.source is not None and not Path(str(run.config.source_model)).exists()
            check_experiment(replace(run.config, source_model=None) if waits else run.config)
