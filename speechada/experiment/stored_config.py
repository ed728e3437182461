"""A run's `config.yaml`, and the refusal to resume under another."""

from dataclasses import asdict
from typing import Any

import yaml

from speechada.errors import InputError
from speechada.experiment.overrides import flatten
from speechada.experiment.schema import RunConfig
from speechada.files import write_text
from speechada.training.run_folder import RunFolder


def store_config(config: RunConfig, folder: RunFolder) -> None:
    if folder.writes:
        text = yaml.safe_dump(asdict(config), sort_keys=False, allow_unicode=True, default_flow_style=None)
        write_text(folder.path / "config.yaml", text)


def check_same_config(config: RunConfig, folder: RunFolder, *ignored: str) -> None:
    path = folder.path / "config.yaml"
    if not path.exists():
        folder.refuse_foreign()
        return
    try:
        stored = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, UnicodeDecodeError):
        stored = None
    if not isinstance(stored, dict) or "task" not in stored:
        raise InputError(f"{path} is not a run's configuration. Use another folder.")
    before: dict[str, Any] = dict(flatten(stored))
    # A key that the stored run lacks was added by a later release, with a default that changes nothing.
    before = dict(flatten(_defaults(config))) | before
    changes = [
        f"  {key}: {before.get(key)} -> {value}"
        for key, value in flatten(asdict(config))
        if key not in (*config.FREE_KEYS, *ignored) and before.get(key) != value
    ]
    if changes:
        raise InputError(
            f"{folder.path} holds a run with other settings:\n" + "\n".join(changes) + "\n"
            "Repeat its command to resume it, or use another folder."
        )


def _defaults(config: RunConfig) -> dict[str, Any]:
    return asdict(type(config)(method=type(config.method)(), model=type(config.model)()))
