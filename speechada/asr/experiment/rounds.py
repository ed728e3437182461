"""How earlier runs split the clips of a corpus that has grown since.

No rule that sees only the corpus can both give each small corpus a test set and never take a clip out of it:
the training clips of a large corpus are themselves a small one. So the split is remembered, in the model and
in the user's state folder.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from speechada.asr.model.card import FILE
from speechada.asr.model.families.registry import read_any_card
from speechada.asr.model.split_record import ENTRY, parts_in, stretches
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.files import read_record, write_json

logger = logging.getLogger(__name__)

_PIN = "earlier_split.json"


class Rounds:
    """Without `remembered` only the run's models are asked, so the split depends on the command alone."""

    def __init__(self, remembered: bool = False) -> None:
        self._remembered = remembered
        self._pin: dict[str, Any] | None = None

    def earlier(self, clips: Sequence[Utterance], models: Sequence[str | None], run: Path) -> dict[str, str]:
        """The part that each clip was in, by ID. A run that resumes gets the answer that it began with.

        Of `models`, the first that has a split passes it on.
        """
        splits = (read_any_card(Path(each)).split for each in models if each and Path(each, FILE).is_file())
        inherited: list[str] = next(filter(None, splits), [])
        asked = _digest([inherited, [(each.id, round(each.duration, 2)) for each in clips]])
        self._pin = read_record(run / _PIN) if (run / _PIN).is_file() else None
        if not self._pin or self._pin.get("asked") != asked:
            self._pin = {"format": 1, "asked": asked, "parts": self._found(clips, inherited)}
        return dict(self._pin["parts"])

    def pin(self, run: Path) -> None:
        """Other runs may finish before this one resumes. One that has begun keeps what it has."""
        if self._pin and not (run / "inputs.json").exists():
            write_json(run / _PIN, self._pin)

    def _found(self, clips: Sequence[Utterance], inherited: Sequence[str]) -> dict[str, str]:
        """`inherited` decides, then the run that had most of these clips, and of equals the latest."""
        marks = stretches(clips)
        others = (parts_in(record, marks) for record in (_records() if self._remembered else ()))
        found: dict[int, str] = {}
        for parts in [*sorted(filter(None, others), key=len), parts_in(inherited, marks)]:
            found |= parts
        return {clips[item].id: part for item, part in found.items()}


def remember(record: Sequence[str]) -> None:
    """For a later `adapt` that does not start from this one's model."""
    if not record:
        return
    try:
        write_json(_folder() / f"{_digest(record)}.json", {"format": 1, "split": record})
    except OSError as error:  # A container's home may be read-only.
        logger.warning("%s. Until then, only a run that starts from this model keeps its split.", error)


def _records() -> Iterator[list[str]]:
    """The oldest first. One that cannot be read must not stop every later run on this machine."""
    with suppress(OSError):
        for path in sorted(_folder().glob("*.json"), key=lambda path: path.stat().st_mtime_ns):
            try:
                entries = read_record(path, "It is passed over.").get("split") or []
                yield [each for each in entries if re.fullmatch(ENTRY, str(each))]
            except (InputError, OSError) as error:
                logger.warning("%s", error)


def _folder() -> Path:
    return user_state_path("speechada") / "splits"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
