"""Adaptation methods. Each sees its data only through a Task."""

from speechada.methods.cycle import CycleConfig
from speechada.methods.self_training import SelfTrainingConfig
from speechada.methods.supervised import SupervisedConfig
from speechada.training.method import MethodConfig

FAMILIES: dict[str, type[MethodConfig]] = {
    "supervised_family": SupervisedConfig,
    "self_training_family": SelfTrainingConfig,
    "cycle_family": CycleConfig,
}
"""The schemas that the files in `configs/method` extend."""
