"""Telling which form a corpus has."""

from collections.abc import Sequence
from pathlib import Path

from speechada.corpora.annotated import is_annotation, read_annotation_file
from speechada.corpora.folders import read_audio_file, read_folder
from speechada.corpora.json_manifests import read_json
from speechada.corpora.kaldi import read_kaldi
from speechada.corpora.recordings import is_audio
from speechada.corpora.rows import Listing
from speechada.corpora.tables import read_table
from speechada.errors import InputError


def list_corpus(
    path: Path, tiers: Sequence[str] = (), data_root: Path | None = None, needs_text: bool = True
) -> Listing:
    """Without `needs_text`, annotation files count only when one of them is named."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        return (
            read_kaldi(path)
            if (path / "wav.scp").exists()
            else read_folder(path, tiers, data_root, needs_text)
        )
    if path.name == "wav.scp":
        return read_kaldi(path.parent)
    if is_audio(path):
        return read_audio_file(path, tiers, needs_text)
    if is_annotation(path):
        return read_annotation_file(path, tiers, data_root)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return read_json(path)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f'{path} is a workbook; save its sheet as "CSV UTF-8" and name that file')
    try:
        return read_table(path)
    except InputError as error:
        if path.suffix.lower() != ".txt":
            raise
        raise InputError(
            f"{error}\nIf it is a transcript, name its recording. If it holds Audacity's labels, every line "
            "must be START, END and LABEL, in seconds and with tabs between them"
        ) from error
