"""Audio files with no manifest: transcripts lie beside them, and folders name the speakers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from speechada.audio.reading import AUDIO_SUFFIXES, UNREADABLE_SUFFIXES
from speechada.corpora.lines import check_row_count, read_lines
from speechada.corpora.problems import Problem, some
from speechada.corpora.rows import Listing, Row
from speechada.corpora.walking import absolute, walk
from speechada.errors import InputError

_TRANSCRIPTS = (".txt", ".lab", ".phn")
_MANIFESTS = (".csv", ".tsv", ".json", ".jsonl", ".scp")
_NOT_A_SPEAKER = re.compile(
    r"wavs?|wave|flac|mp3|audios?|clips|recordings|data|train|dev|test", re.IGNORECASE
)
_NOT_A_TRANSCRIPT = re.compile(
    r"readme|licen[cs]e|copying|notice|train_log|alignments|lexicon", re.IGNORECASE
)
_KNOWN_NAMES = {
    "an4": re.compile(r"([fm]\w{2,4})/(an|cen)\d+-\1-b\..+"),
    "timit": re.compile(r"(dr\d[-_])?[fm][a-z]{3}\d/s[aix]\d+\..+", re.IGNORECASE),
}
_TIMED_LABEL = re.compile(r"[\d.]+\s+[\d.]+\s+(\S+)")

_SECONDS = r"-?\d+(?:[.,]\d+)?"
_AUDACITY_LABEL = re.compile(rf"(?:\d+[.,]\d+\t\d+[.,]\d+(?:\t(.*))?|\\\t{_SECONDS}\t{_SECONDS})")
"""A label may be empty, and a line that starts with a backslash gives its frequencies."""
_TIMES = re.compile(r'("?\d+[.,]\d+(e[+-]?\d+)?"?[\s,;|]+){2}', re.IGNORECASE)


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES | UNREADABLE_SUFFIXES


def read_audio_file(path: Path) -> Listing:
    beside = (path.with_suffix(case(suffix)) for suffix in _TRANSCRIPTS for case in (str.lower, str.upper))
    return Listing([_row(path, filter(Path.is_file, beside))], path.parent)


def read_folder(folder: Path) -> Listing:
    audio, manifests, reported = [], [], []
    transcripts: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in walk(folder):
        if path.parent.name == "illustrations" and (path.parents[1] / "train_log.txt").exists():
            reported.append(str(path.parent))
        elif is_audio(path):
            audio.append(path)
            check_row_count(folder, len(audio))
        elif path.suffix.lower() in _TRANSCRIPTS:
            transcripts[_pairing(path)].append(path)
        elif path.suffix.lower() in _MANIFESTS:
            manifests.append(str(path.parent if path.name == "wav.scp" else path))
    instead = f"name a manifest or Kaldi folder in it instead: {some(manifests, 3)}"
    if not audio:
        cure = instead if manifests else "name a folder of WAV, FLAC, SPHERE, MP3 or Ogg files, or a manifest"
        raise InputError(f"{folder} holds no audio and no wav.scp; {cure}")
    listing = Listing([_row(path, transcripts.get(_pairing(path), ())) for path in audio], folder)
    listing.problems += _name_speakers(folder, audio, listing.rows)
    if known := _known_corpus(audio):
        message = (
            f"this looks like {known.upper()} as it is published, and is read as any folder of audio; "
            f"for its transcripts and splits, run: speechada prepare {known} FOLDER OUT"
        )
        listing.problems.append(Problem(str(folder), "", "known_corpus", message, fatal=False))
    if reported:
        message = f"{reported[0]} holds the clips of a run's report, and was not read"
        listing.problems.append(Problem(str(folder), "", "row", message, fatal=False))
    paired = set(map(_pairing, audio))
    if stray := [
        str(paths[0])
        for key, paths in transcripts.items()
        if key not in paired and not _NOT_A_TRANSCRIPT.match(paths[0].name)
    ]:
        message = (
            f"{len(stray)} text files have no audio of the same name and were not read: {some(stray, 3)}"
        )
        listing.problems.append(Problem(str(folder), "", "row", message, fatal=False))
    if manifests and not paired & transcripts.keys():
        message = f"read as audio with no transcripts; if it has some, {instead}"
        listing.problems.append(Problem(str(folder), "", "unlabelled", message, fatal=False))
    return listing


def _known_corpus(audio: list[Path]) -> str | None:
    for name, pattern in _KNOWN_NAMES.items():
        if 2 * sum(bool(pattern.fullmatch(f"{path.parent.name}/{path.name}")) for path in audio) > len(audio):
            return name
    return None


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _pairing(path: Path) -> tuple[Path, str]:
    """`a.wav` goes with `a.txt` and with `a.wav.txt`."""
    stem = Path(path.stem)
    return path.parent, _nfc(stem.stem if is_audio(stem) else stem.name)


def _row(audio: Path, transcripts: Iterable[Path]) -> Row:
    row = Row(str(audio), {"audio": str(absolute(audio)), "words": ""})
    paths = sorted(transcripts)
    row.untranscribed = not paths
    sources: dict[str, Path] = {}
    for path in paths:
        try:
            column, text = _transcript(path, is_timit=any(p.suffix.lower() == ".phn" for p in paths))
        except (InputError, OSError) as error:
            row.fail(str(error), "transcript")
            continue
        if not row.get(column):
            row.cells[column], sources[column] = text, path
        elif text and text != row.get(column):
            row.fail(
                f"{sources[column].name} and {path.name} give different transcripts; remove one", "transcript"
            )
    return row


def _transcript(path: Path, is_timit: bool) -> tuple[str, str]:
    """The column that a file fills, and its text. Lines of `START END LABEL` are phones, as in HTK."""
    lines = [_nfc(line) for _, line in read_lines(path)]
    labels = [found[1] for found in map(_TIMED_LABEL.fullmatch, lines) if found]
    timed = len(labels) == len(lines)
    text = " ".join(" ".join(lines).split())
    if path.suffix.lower() == ".phn":
        return "phones", " ".join(labels) if timed else text
    spoken = [found[1] or "" for found in map(_AUDACITY_LABEL.fullmatch, lines) if found]
    if len(spoken) == len(lines) and (path.suffix.lower() == ".txt" or not timed):
        return "words", " ".join(" ".join(spoken).split())
    if timed and len(lines) > 1:
        return "phones", " ".join(labels)
    if lines and 2 * sum(bool(_TIMES.match(line)) for line in lines) >= len(lines):
        raise InputError(
            f"{path} has times before its text, and is not in Audacity's format (START, END and LABEL, "
            "with tabs between them); keep only the words"
        )
    # TIMIT puts the first and the last sample before the sentence.
    return "words", re.sub(r"^0 \d{4,} ", "", text) if is_timit else text


def _name_speakers(folder: Path, audio: list[Path], rows: list[Row]) -> Iterator[Problem]:
    """The speaker is the nearest folder below `folder` with a name that could be a speaker's."""
    homes: dict[str, set[str]] = defaultdict(set)
    for path, row in zip(audio, rows, strict=True):
        parts = [_nfc(part) for part in path.parent.relative_to(folder).parts]
        names = [part for part in parts if not _NOT_A_SPEAKER.fullmatch(part)]
        row.cells["folder"] = parts[0] if parts else ""
        if names:
            row.cells["speaker"] = names[-1]
            homes[names[-1]].add("/".join(names))
    if shared := next((sorted(places) for places in homes.values() if len(places) > 1), None):
        message = (
            f"a file's folder names its speaker, so {some(shared, 3)} count as one speaker; "
            "if they are not, list the files in a manifest with a speaker column"
        )
        yield Problem(str(folder), "", "speaker_spelling", message, fatal=False)
