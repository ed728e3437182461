"""An experiment from start to end: prepare, pretrain, adapt, evaluate, report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import nn

from speechada.experiment.experiment import Experiment, Role, find_experiment
from speechada.experiment.results import read_results, write_results
from speechada.experiment.schema import RunConfig
from speechada.experiment.stages import ADAPTING_STAGES, Stages
from speechada.experiment.stored_config import check_same_config, keep_former_defaults, store_config
from speechada.scoring.errors import Score
from speechada.training.board import show_illustrations
from speechada.training.hardware import set_up_hardware
from speechada.training.processes import local_rank, process_group
from speechada.training.run_folder import RunFolder
from speechada.training.trainer import Workplace

logger = logging.getLogger(__name__)


def run_experiment(config: RunConfig, twin: Path | None = None) -> dict[str, Any]:
    """Run or resume the experiment in `config.output_folder`, and return its `results.json`.

    `twin` is a finished run that differs only in `train_on`, so its adaptation need not be repeated.
    """
    with _prepared(config) as (experiment, stages):
        folder, processes = experiment.workplace.folder, experiment.workplace.processes
        # Whatever fails before this line leaves the folder free for a corrected command.
        folder.pin_inputs(experiment.digests())
        store_config(config, folder)
        if not any(processes.gather(_is_finished(folder))):
            if twin:
                for stage in ADAPTING_STAGES:
                    folder.take_stage(stage, RunFolder(twin))
                processes.wait()
            _train_and_test(config, experiment, stages)
        processes.wait()
        return read_results(folder.path)


def check_experiment(config: RunConfig) -> None:
    """Raise whatever would stop the run before it trains."""
    with _prepared(config):
        pass


def _is_finished(folder: RunFolder) -> bool:
    if not folder.writes or not (folder.path / "results.json").exists():
        return False
    if lost := folder.lost_outputs():
        logger.warning(
            "%s is missing or cut short, so the run's results are made again", folder.path / lost[0]
        )
    return not lost


@contextmanager
def _prepared(config: RunConfig) -> Iterator[tuple[Experiment, Stages]]:
    hardware = set_up_hardware(config.device, config.precision, local_rank(), config.gains_from_bf16)
    with process_group(hardware.device) as processes:
        folder = RunFolder(Path(str(config.output_folder)), processes.writes)
        with folder.locked():
            keep_former_defaults(config, folder.path)
            check_same_config(config, folder)
            processes.wait()
            with folder.logging():
                workplace = Workplace(folder, hardware, processes, config.checkpoint_every, config.accumulate)
                experiment = find_experiment(config.task)(config, workplace)
                stages = Stages(config, experiment)
                stages.check()
                yield experiment, stages


def _train_and_test(config: RunConfig, experiment: Experiment, stages: Stages) -> None:
    folder, hardware = experiment.workplace.folder, experiment.workplace.hardware
    count = experiment.workplace.processes.count
    several = f", in each of {count} processes" * (count > 1)
    logger.info("%s on %s%s, into %s", config.method.name, hardware.describe(), several, folder.path)
    if config.device == "auto" and hardware.device.type == "cpu" and config.needs_gpu:
        logger.warning(
            "No GPU was found, and model=%s takes days on a CPU. Try model=small.", config.model.name
        )
    described = experiment.describe()
    for split, line in described["data"].items():
        logger.info("%s: %s", split, line)
    for note in described["notes"]:
        logger.info("%s", note)

    source_model = (
        experiment.load_source(Path(config.source_model)) if config.source_model else stages.pretrain()
    )
    source_model.to(hardware.device).eval()
    if folder.writes:
        experiment.save(source_model, {}, folder.path / "source_model", "source")
    trained = stages.adapt(source_model)

    def test(model: nn.Module, role: Role) -> dict[str, Score]:
        return {split: experiment.predict(model, split, role) for split in experiment.scored_splits}

    scores = {"before": test(source_model, "source"), "after": test(trained.model, "adapted")}
    if folder.writes:
        experiment.save(trained.model, trained.mappings, folder.path / "model", "adapted")
        models: dict[Role, nn.Module] = {"source": source_model, "adapted": trained.model}
        experiment.illustrate(models, trained.mappings, folder.path / "illustrations")
        show_illustrations(folder.path / "illustrations", folder.board("examples"))
        write_results(config, experiment, stages.states, trained.selected_by, scores)
