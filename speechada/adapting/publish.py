"""Making the chosen candidate's run the run folder itself."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from speechada.asr.families.registry import open_model, read_any_card
from speechada.asr.model_folder import load_generator, load_lexicon, save_model
from speechada.files import atomic, remove, write_json
from speechada.report.page import write_run_report
from speechada.training.hardware import Hardware

_COPIED = ("config.yaml", "metrics.jsonl", "checkpoints", "source_model", "test")


def publish(
    folder: Path, winner: Path, mapper: Path, results: dict[str, Any], loser: tuple[str, Path] | None
) -> None:
    """`mapper` is the run whose generators the model keeps, so that `convert` works whoever won."""
    # results.json marks a finished run, so it goes first and comes back last.
    remove(folder / "results.json")
    for origin in [*(winner / name for name in _COPIED), mapper / "illustrations"]:
        if origin.exists():
            _copy(origin, folder)
    _save_with_generators(folder / "model", winner / "model", mapper / "model")
    write_run_report(folder, results, loser)
    write_json(folder / "results.json", results)


def _copy(origin: Path, folder: Path) -> None:
    with atomic(folder / origin.name) as scratch:
        (shutil.copytree if origin.is_dir() else shutil.copyfile)(origin, scratch)


def _save_with_generators(folder: Path, model: Path, mapper: Path) -> None:
    cpu = Hardware(torch.device("cpu"))
    family, mapping = open_model(model, cpu), read_any_card(mapper)
    generators = {name: load_generator(open_model(mapper, cpu), name) for name in mapping.generators}
    card = replace(family.card, spectrum_shift=mapping.spectrum_shift)
    save_model(folder, family, card, family.load(card), generators, load_lexicon(model))
