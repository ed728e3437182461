"""ELAN's annotation files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from speechada.errors import InputError
from speechada.timed.annotations import Annotation, AnnotationFile, Link, Tier
from speechada.timed.lanes import lay_out, one_line
from speechada.timed.links import full_path, relative_path
from speechada.timed.transcript import Transcript

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_IDS = {
    "TIER": "TIER_ID",
    "TIME_SLOT": "TIME_SLOT_ID",
    "ALIGNABLE_ANNOTATION": "ANNOTATION_ID",
    "REF_ANNOTATION": "ANNOTATION_ID",
}
_MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime", ".mkv": "video/*"}
_SAVE_AGAIN = "open it in ELAN and save it again, or go back to a backup"


def write_eaf(transcript: Transcript, folder: Path | None) -> str:
    from pympi import Elan

    eaf = Elan.Eaf(author="speechada")
    # pympi's own date is invalid in a time zone such as India's.
    eaf.adocument["DATE"] = datetime.now(UTC).isoformat(timespec="seconds")
    eaf.header["TIME_UNITS"] = "milliseconds"
    eaf.remove_tier("default")
    eaf.add_linguistic_type("words", "Included_In")
    if transcript.audio:
        audio = full_path(transcript.audio)
        # ELAN does not percent-encode its URLs.
        url = f"file:///{audio.as_posix().lstrip('/')}"
        relative = relative_path(audio, folder) or f"./{audio.name}"
        eaf.add_linked_file(url, relative, _MIME_TYPES.get(audio.suffix.lower(), "audio/*"))
    for lane in lay_out(transcript):
        eaf.add_tier(lane.segment_tier, "default-lt")
        eaf.add_tier(lane.word_tier, "words", parent=lane.segment_tier)
        for tier, intervals in ((lane.segment_tier, lane.segments), (lane.word_tier, lane.words)):
            for interval in intervals:
                eaf.add_annotation(tier, *interval)
    eaf.properties = [("lastUsedAnnotationId", eaf.maxaid)]
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(eaf).rstrip()}\n'


def read_eaf(path: Path, text: str) -> AnnotationFile:
    """Every annotation gets times: those of the annotation it depends on, if it has none of its own."""
    from pympi import Elan

    lines = _lines(path, text)
    eaf = Elan.Eaf()
    eaf.remove_tier("default")
    eaf.adocument[_SCHEMA] = ""  # Optional, but pympi fails without it.
    try:
        Elan.parse_eaf(path, eaf, suppress_version_warning=True)
        links = list(_links(eaf))
    except Exception as error:  # pympi raises KeyError, ValueError and plain Exception.
        raise InputError(f"{path} has a missing or wrong value ({error}); {_SAVE_AGAIN}") from error
    if (units := eaf.header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise InputError(f"{path} counts time in {units}, and only milliseconds are read; {_SAVE_AGAIN}")
    timing = _Timing(path, eaf, lines)
    tiers = {}
    for name, (_, _, about, _) in eaf.tiers.items():
        speaker, kind = one_line(about.get("PARTICIPANT", "")), about.get("LINGUISTIC_TYPE_REF", "")
        tiers[name] = Tier(name, timing.annotations(name), speaker, type=kind)
    for name, tier in tiers.items():
        tier.parent = tiers.get(eaf.tiers[name][2].get("PARENT_REF"))
    return AnnotationFile(list(tiers.values()), links)


def _lines(path: Path, text: str) -> dict[str, int]:
    """The line of each annotation. This also refuses what pympi would expand, or overwrite in silence."""
    parser = expat.ParserCreate()
    lines: dict[str, dict[str, int]] = defaultdict(dict)
    root: list[str] = []

    def refuse(reason: str) -> None:
        raise InputError(f"{path}, line {parser.CurrentLineNumber}: {reason}")

    def element(tag: str, attributes: dict[str, str]) -> None:
        if not root and tag != "ANNOTATION_DOCUMENT":
            refuse(f"this is not an ELAN file: it starts with <{tag}>; name the .eaf that ELAN saved")
        root[:] = [tag]
        if (key := _IDS.get(tag)) and (name := attributes.get(key)):
            if name in lines[key]:
                refuse(f"line {lines[key][name]} has the {key} {name!r} too; rename one")
            lines[key][name] = parser.CurrentLineNumber

    parser.StartElementHandler = element
    parser.StartDoctypeDeclHandler = lambda *_: refuse(
        "a DOCTYPE is not read, since its entities can fill the memory or name other files; "
        "remove it, and write out the text of its entities"
    )
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid XML ({expat.ErrorString(error.code)}); "
            "in text, write & as &amp; and < as &lt;, and if the file is cut short, go back to a backup"
        ) from error
    return lines["ANNOTATION_ID"]


def _links(eaf: Any) -> Iterator[Link]:
    """Sound files come before videos, and a relative path before the absolute one."""
    for media in sorted(eaf.media_descriptors, key=lambda media: media.get("MIME_TYPE", "")[:5] != "audio"):
        offset = int(media.get("TIME_ORIGIN") or 0) / 1000
        for url in filter(None, (media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL"))):
            path = re.sub(r"^file:(?:/*(?=\.\.?/|[A-Za-z]:)|//(?:localhost)?(?=/))?", "", url)
            yield from (Link(spelling, offset) for spelling in dict.fromkeys((path, unquote(path))))


class _Timing:
    """Annotations that have no times of their own, such as a sentence's words, are joined into one."""

    def __init__(self, path: Path, eaf: Any, lines: dict[str, int]) -> None:
        self.path, self.eaf, self.lines = path, eaf, lines
        self.spans: dict[str, tuple[str, str]] = {}
        """The time slots around each annotation."""
        self.ranks: dict[str, tuple[int, ...]] = {}
        """Its place among those that share them."""
        self.references: dict[str, tuple[str, int]] = {}
        for aligned, referring, _, _ in eaf.tiers.values():
            self._add_aligned(aligned)
            self._add_referring(referring)

    def annotations(self, tier: str) -> list[Annotation]:
        aligned, referring, about, _ = self.eaf.tiers[tier]
        texts = {key: each[2] for key, each in aligned.items()} | {k: v[1] for k, v in referring.items()}
        groups: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in sorted(texts, key=self._rank):
            groups[self.spans[key]].append(key)
        # ELAN makes a dependent annotation only once someone types in it. Until then it is an empty one.
        kind = self.eaf.linguistic_types.get(about.get("LINGUISTIC_TYPE_REF"), {})
        if kind.get("CONSTRAINTS") == "Symbolic_Association" and about.get("PARENT_REF") in self.eaf.tiers:
            for key in self.eaf.tiers[about["PARENT_REF"]][0]:
                groups.setdefault(self.spans[key], [key])
        found = []
        for slots, keys in groups.items():
            start, end = (self.eaf.timeslots[slot] for slot in slots)
            if start is None or end is None:
                start = end = 0
            text = one_line(" ".join(texts.get(key, "") for key in keys))
            found.append(Annotation(start / 1000, end / 1000, text, self.lines[keys[0]]))
        return sorted(found, key=lambda annotation: (annotation.start, annotation.line))

    def _add_aligned(self, aligned: dict[str, Any]) -> None:
        times = self.eaf.timeslots
        for key, (start, end, *_) in aligned.items():
            if start not in times or end not in times:
                raise self._broken(key, "a time slot")
            self.spans[key], self.ranks[key] = (start, end), (0,)
        after_untimed = {start: key for key, (start, *_) in aligned.items() if times[start] is None}
        for key, (start, end, *_) in aligned.items():
            chain = [key]
            while times[start] is not None and end in after_untimed:
                chain.append(after_untimed.pop(end))
                end = aligned[chain[-1]][1]
            if len(chain) > 1:
                for rank, each in enumerate(chain):
                    self.spans[each], self.ranks[each] = (start, end), (rank,)

    def _add_referring(self, referring: dict[str, Any]) -> None:
        following = {previous: key for key, (_, _, previous, _) in referring.items() if previous}
        self.references |= {key: (parent, 0) for key, (parent, *_) in referring.items()}
        for key in [key for key, (_, _, previous, _) in referring.items() if previous not in referring]:
            rank = 0
            while key := following.pop(key, ""):
                rank += 1
                self.references[key] = (referring[key][0], rank)

    def _rank(self, key: str) -> tuple[int, ...]:
        ranks: list[int] = []
        above = key
        while above not in self.spans:
            if above not in self.references or len(ranks) > len(self.eaf.tiers):
                raise self._broken(key, "an annotation")
            above, rank = self.references[above]
            ranks.insert(0, rank)
        self.spans[key], self.ranks[key] = self.spans[above], (*self.ranks[above], *ranks)
        return self.ranks[key]

    def _broken(self, key: str, what: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.lines[key]}: {key} refers to {what} that is not there; {_SAVE_AGAIN}"
        )
