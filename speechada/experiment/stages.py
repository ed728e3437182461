"""The stages of training that an experiment is made of."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from torch import nn

from speechada.errors import InputError
from speechada.experiment.experiment import Experiment, Role
from speechada.experiment.schema import RunConfig
from speechada.methods.supervised import SupervisedConfig, SupervisedWithMapped
from speechada.training.batch import Dataset
from speechada.training.method import Method, MethodConfig, Needs, Start
from speechada.training.sampling import Sampler
from speechada.training.settings import Schedule
from speechada.training.task import Domain
from speechada.training.trainer import StageState, Trainer, Validation, seed_torch

logger = logging.getLogger(__name__)

ADAPTING_STAGES = ("pretrain_target", "adapt")
"""Those that start from the source model, and that `train_on` has no effect on."""


@dataclass
class Trained:
    model: nn.Module
    mappings: Mapping[str, nn.Module] = field(default_factory=dict)
    selected_by: str = "none"


class Stages:
    def __init__(self, config: RunConfig, experiment: Experiment) -> None:
        self.config = config
        self.experiment = experiment
        self.states: dict[str, StageState] = {}
        self.target_has_labels = bool(experiment.training_set("target", "adapted").labelled_items())

    def check(self) -> None:
        """Raise now whatever would stop a later stage, so that no pretraining is spent on it."""
        config, task = self.config, self.experiment.task("adapted")
        wants_labels = config.method.needs().get("target") == "labels" or "target" in config.train_on
        if wants_labels and not self.target_has_labels:
            what = "train_on" if "target" in config.train_on else f"method={config.method.name}"
            raise InputError(
                f"{what} learns from target labels, and this run has none (target_labels="
                f"{config.target_labels:g}). Give it some, or use a method that needs none, such as acal."
            )
        model = task.new_model()
        mappings = config.method.build(Start(task, config.adapt, model, model)).mappings()
        if "mapped" in config.train_on and not mappings:
            raise InputError(f"train_on has `mapped`, but method={config.method.name} has no generator.")

    def pretrain(self) -> nn.Module:
        """With no source corpus, the source model is a new head that has learned nothing."""
        has_source = bool(self.experiment.training_set("source", "source").ids)
        config = SupervisedConfig(source_weight=float(has_source))
        return self._from_scratch("pretrain", "source", config, config.build).model

    def adapt(self, source_model: nn.Module) -> Trained:
        config: MethodConfig = self.config.method
        seed_torch(f"{self.config.seed}/extend")
        model = source_model = self.experiment.extend(source_model)
        if config.start == "random":
            model = self.experiment.task("adapted").new_model()
        elif config.start == "target" and self.target_has_labels:
            on_target = SupervisedConfig(source_weight=0, target_weight=1)
            model = self._from_scratch("pretrain_target", "adapted", on_target, on_target.build).model
        trained = self._fit("adapt", "adapted", self.config.adapt, config, config.build, model, source_model)
        return self._retrain(trained) if self.config.train_on else trained

    def _retrain(self, adapted: Trained) -> Trained:
        sets = self.config.train_on
        config = SupervisedConfig(
            source_weight=float("source" in sets), target_weight=float("target" in sets)
        )
        if "mapped" not in sets:
            return self._from_scratch("retrain", "adapted", config, config.build)
        generator = adapted.mappings["source_to_target"]
        draws = SupervisedConfig(source_weight=1, target_weight=config.target_weight)
        fresh = self._from_scratch(
            "retrain", "adapted", draws, lambda start: SupervisedWithMapped(config, start, generator)
        )
        return Trained(fresh.model, adapted.mappings, fresh.selected_by)

    def _from_scratch(
        self, stage: str, role: Role, config: MethodConfig, build: Callable[[Start], Method]
    ) -> Trained:
        seed_torch(f"{self.config.seed}/{stage}/model")
        model = self.experiment.task(role).new_model()
        return self._fit(stage, role, self.config.pretrain, config, build, model, model)

    def _fit(
        self,
        stage: str,
        role: Role,
        schedule: Schedule,
        config: MethodConfig,
        build: Callable[[Start], Method],
        model: nn.Module,
        source_model: nn.Module,
    ) -> Trained:
        experiment, seed = self.experiment, f"{self.config.seed}/{stage}"
        seed_torch(f"{seed}/method")
        method = build(Start(experiment.task(role), schedule, model, source_model))
        method.to(experiment.workplace.hardware.device).eval()
        if not config.needs() or not schedule.steps:
            return Trained(method.result(), method.mappings())
        sizes = {"source": schedule.batch_size, "target": schedule.target_batch_size}
        domains: dict[str, tuple[Dataset, list[int], int]] = {
            domain: (*self._items(domain, needs, role, schedule.labelled_repeats), sizes[domain])
            for domain, needs in config.needs().items()
        }
        validation = self._validation(role)
        trainer = Trainer(stage, method, Sampler(domains, seed), validation, experiment.workplace)
        self.states[stage] = state = trainer.fit()
        logger.info("%s: keeping step %d, by %s", stage, state.best_step, validation.select_by or "last_step")
        return Trained(method.result(), method.mappings(), validation.select_by or "last_step")

    def _items(self, domain: Domain, needs: Needs, role: Role, repeats: int) -> tuple[Dataset, list[int]]:
        data = self.experiment.lessons(domain, role)
        labelled = data.labelled_items()
        if needs == "labels" or len(labelled) == len(data.ids):
            return data, labelled
        return data, [*range(len(data.ids)), *labelled * (repeats - 1)]

    def _validation(self, role: Role) -> Validation:
        """Target dev labels are target labels: a run that has none never looks at them while it trains."""
        experiment = self.experiment
        wanted = "source_dev" if role == "source" else "target_dev"
        allowed = role == "source" or (self.config.target_labels > 0 and experiment.selects_on_target)
        select = allowed and wanted in experiment.scored_splits
        splits = (
            [wanted] if select else [split for split in ["source_dev"] if split in experiment.scored_splits]
        )

        def score(model: nn.Module) -> dict[str, float]:
            return {split: experiment.figure(experiment.predict(model, split, role)) for split in splits}

        return Validation(score, wanted if select else None, experiment.higher_is_better)
