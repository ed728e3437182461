"""Adaptation methods. Each sees its data only through a Task."""

from speechada.methods.acal import CycleConfig
from speechada.methods.adda import AddaConfig
from speechada.methods.dann import DannConfig
from speechada.methods.self_training import SelfTrainingConfig
from speechada.methods.supervised import SupervisedConfig
from speechada.training.method import MethodConfig

FAMILIES: dict[str, type[MethodConfig]] = {
    "supervised_family": SupervisedConfig,
    "self_training_family": SelfTrainingConfig,
    "cycle_family": CycleConfig,
    "adda_family": AddaConfig,
    "dann_family": DannConfig,
}
"""The schemas that the files in `configs/method` extend."""
