"""A run's `config.yaml`, and the refusal to resume under another."""

from collections.abc import Collection
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from speechada.errors import InputError
from speechada.experiment.overrides import flatten
from speechada.experiment.schema import REVISION, RunConfig
from speechada.files import write_text
from speechada.training.run_folder import RunFolder


def store_config(config: RunConfig, folder: RunFolder) -> None:
    if folder.writes:
        text = yaml.safe_dump(asdict(config), sort_keys=False, allow_unicode=True, default_flow_style=None)
        write_text(folder.path / "config.yaml", text)


def keep_former_defaults(config: RunConfig, *folders: Path) -> None:
    """Give `config` the defaults that the runs in these folders began with, where it has today's."""
    defaults, values = dict(flatten(_defaults(config))), dict(flatten(asdict(config)))
    for stored in filter(None, map(_stored, folders)):
        for key, former in config.FORMER_DEFAULTS.items():
            if stored.get(key, former) == former and values[key] == defaults[key]:
                _set(config, key, former)


def keep_own_tuning(config: RunConfig, folder: Path, typed: Collection[str]) -> None:
    """Give `config` the tuning of the run in `folder`, if the defaults have been tuned again since it began.

    The keys that the user `typed` stay, so that a run is still refused if one of them has changed.
    """
    stored = _stored(folder)
    if stored is None or stored.get("revision", 1) >= REVISION:
        return
    if any(stored.get(f"{group}.name") != getattr(config, group).name for group in ("method", "model")):
        return
    config.revision, stored = stored.get("revision", 1), dict(flatten(_defaults(config))) | stored
    for key, value in flatten(asdict(config)):
        tuned = key in config.TUNED_KEYS or key.split(".")[0] in config.TUNED_KEYS
        if tuned and key not in typed and stored.get(key, value) != value:
            _set(config, key, stored[key])


def check_same_config(config: RunConfig, folder: RunFolder, *ignored: str) -> None:
    before = _stored(folder.path)
    if before is None:
        folder.refuse_foreign()
        return
    before = config.FORMER_DEFAULTS | before
    # Any other key that it lacks was added by a later release, with a default that changes nothing.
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


def _set(config: RunConfig, key: str, value: Any) -> None:
    *groups, name = key.split(".")
    setattr(reduce(getattr, groups, config), name, value)


def _stored(folder: Path) -> dict[str, Any] | None:
    path = folder / "config.yaml"
    if not path.exists():
        return None
    try:
        stored = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, UnicodeDecodeError):
        stored = None
    if not isinstance(stored, dict) or not {"task", "adapt"} <= stored.keys():
        raise InputError(
            f"{path} is damaged, or is not a run's configuration. Restore it, or use another folder."
        )
    return dict(flatten(stored))


def _defaults(config: RunConfig) -> dict[str, Any]:
    return asdict(type(config)(method=type(config.method)(), model=type(config.model)()))
