"""Every older stored form, turned into today's as it is read. No other module knows of one.

| File | Format | Written by |
|---|---|---|
| `config.yaml` | 1, with no number, and a `revision` from 1 to 4 if any | 95d6d23 and aacc3e7 |
| `model.json` | 1 | 95d6d23 |
| `model.json` | 2, whose `text` and absolute `base` still read as they are | aacc3e7 |
| `results.json` | 1, with fewer keys | both |
"""

from collections.abc import Mapping
from typing import Any

import regex

from speechada.config.overrides import is_within
from speechada.text import coarse
from speechada.text.nonspeech.notes import tag_pattern
from speechada.text.rule import TextRule

OUTPUTS = {"model/model.json": 1}
"""What a run with no `outputs.json` must at least have, and its least size."""

_TUNED = ("method", "pretrain", "adapt", "augment", "model.generator", "model.discriminator")
_TUNED_FOR_SPEECH = ("decoding.text_weight",)
_TUNED_FOR_IMAGES = ("balanced", "invert", "model.standardise")
_OF_THE_RELEASE = ("text.begun_with", "data.dev_from_recordings", "data.keep_held_out", "model.int8")
_BEFORE_REVISION_2 = {"trim_silence": False, "cut_long": False}
_SHORT_TAG = regex.compile(tag_pattern(40), regex.VERBOSE | regex.V1)
_METHODS = {
    ("whisper", "acal"): "acal_warped",
    ("wav2vec2", "acal"): "acal_residual",
    ("wav2vec2", "acal_warped"): "acal_residual",
}


def is_config(values: Mapping[str, Any]) -> bool:
    """Whether these dotted keys are a run's `config.yaml`. Before it had a number, it only had them all."""
    return "format" in values or {"task", "method.name", "model.name", "adapt.final_lr"} <= values.keys()


def config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys. One that is still missing came later, and its schema's default changes nothing."""
    values = dict(stored)
    if values.pop("format", 1) > 1:
        return values
    revision = values.pop("revision", 1)
    if values["task"] != "speech":
        return values
    values["method.name"] = _METHODS.get((values["model.name"], values["method.name"]), values["method.name"])
    if values["model.name"] == "whisper":
        values["model.int8"] = False
    if "model.generator.patch" in values:
        values = {"model.generator.upsampling": "transposed", "model.generator.bin_scales": False} | values
    edition = values.pop("text.edition", 1)
    if values.get("text.rule", "format_1") == "format_1":
        values |= {"text.rule": "unicode", "text.begun_with": "format_1"}
    elif edition == 1:
        values["text.begun_with"] = "format_2"
    splitting = {"data.dev_from_recordings": False, "data.keep_held_out": False}
    return {**splitting, **(_BEFORE_REVISION_2 if revision == 1 else {}), **values}


def request(values: Mapping[str, Any]) -> dict[str, Any]:
    """For a run that stored none, from its upgraded config. All but what a release tunes counts as asked."""
    given = [*_TUNED, *_TUNED_FOR_SPEECH, *_TUNED_FOR_IMAGES, *_OF_THE_RELEASE]
    if values.get("text.begun_with") == "format_1":
        given += _BEFORE_REVISION_2
    asked = {key: value for key, value in values.items() if not is_within(key, given)}
    return {"release": None, "recipe": None, "asked": asked, "shipped": {}}


def card(stored: dict[str, Any], number: int) -> dict[str, Any]:
    units = stored["units"]
    rule = {key: value for key, value in units.get("rule", {}).items() if key != "edition"}
    if number == 1:
        stored = stored | {"trim_silence": False}
    if number == 1 or rule.get("kind") == "format_1":
        rule = {"kind": "unicode"}
    return stored | {"units": units | {"rule": rule}}


def results(stored: dict[str, Any]) -> dict[str, Any]:
    """A run that has `leaked` clips and none `left_out` scored them."""
    return {"model": None, "command": None, "learned": [], "code": [], "leaked": {}, "left_out": {}, **stored}


class _Format2Rule(TextRule):
    """It took markup, and all but short tags, for words."""

    LEARNS_MARKS = False

    def plain(self, text: str) -> str:
        return text

    def _note_spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in _SHORT_TAG.finditer(text)]


class _Format1Rule(_Format2Rule):
    """It made every mark but an apostrophe a space, and knew no tags."""

    def __call__(self, text: str) -> str:
        return coarse.words(text)

    def lower(self, text: str) -> str:
        return coarse.fold(text)

    def characters(self, text: str) -> str:
        return text

    def _note_spans(self, text: str) -> list[tuple[int, int]]:
        return []


TEXT_RULES: dict[str | None, type[TextRule]] = {
    None: TextRule,
    "format_1": _Format1Rule,
    "format_2": _Format2Rule,
}
"""By `text.begun_with`. The rule gives a run the digests of its data and the size of its head, so a run can
only resume under its own. The model that it ends in is stored with today's."""
