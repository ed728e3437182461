"""Audio files with no manifest: transcripts or annotations lie beside them, and folders name the speakers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from speechada.corpora.annotated import AnnotationReader, is_annotation
from speechada.corpora.problems import Problem, some
from speechada.corpora.recordings import Finder, is_audio, pairing, stems
from speechada.corpora.rows import Listing, Row, check_row_count
from speechada.corpora.walking import absolute, walk
from speechada.errors import InputError
from speechada.text_files import read_lines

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

_TIMES = re.compile(r'("?\d+[.,]\d+(e[+-]?\d+)?"?[\s,;|]+){2}', re.IGNORECASE)


def read_audio_file(path: Path, tiers: Sequence[str] = (), needs_text: bool = True) -> Listing:
    beside = (path.with_suffix(case(suffix)) for suffix in _TRANSCRIPTS for case in (str.lower, str.upper))
    transcripts = [each for each in filter(Path.is_file, beside) if not is_annotation(each)]
    listing = Listing([_row(path, transcripts)], path.parent)
    if needs_text:
        namesakes = (each for each in sorted(path.parent.glob("[!.]*")) if pairing(path)[1] in stems(each))
        annotations = [each for each in namesakes if is_annotation(each)]
        _annotate(listing, [path], annotations, tiers, None, only_listed=True)
    return listing


def read_folder(
    folder: Path, tiers: Sequence[str] = (), data_root: Path | None = None, needs_text: bool = True
) -> Listing:
    audio, annotations, manifests, reported = [], [], [], []
    transcripts: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in walk(folder):
        if path.parent.name == "illustrations" and (path.parents[1] / "train_log.txt").exists():
            reported.append(str(path.parent))
        elif is_audio(path):
            audio.append(path)
            check_row_count(folder, len(audio))
        elif is_annotation(path):
            annotations.append(path)
        elif path.suffix.lower() in _TRANSCRIPTS:
            transcripts[pairing(path)].append(path)
        elif path.suffix.lower() in _MANIFESTS:
            manifests.append(str(path.parent if path.name == "wav.scp" else path))
    listing = Listing([_row(path, transcripts.get(pairing(path), ())) for path in audio], folder)
    listing.problems += _name_speakers(folder, audio, listing.rows)
    if needs_text:
        _annotate(listing, audio, annotations, tiers, data_root)
    instead = f"name a manifest or Kaldi folder in it instead: {some(manifests, 3)}"
    if not audio and not listing.rows:
        cure = instead if manifests else "name a folder of WAV, FLAC, SPHERE, MP3 or Ogg files, or a manifest"
        if annotations and not manifests:
            cure = (
                str(listing.problems[0]) if listing.problems else f"name one file, such as {annotations[0]}"
            )
        raise InputError(f"{folder} holds no audio and no wav.scp; {cure}")
    if known := _known_corpus(audio):
        message = (
            f"this looks like {known.upper()} as it is published, and is read as any folder of audio; "
            f"for its transcripts and splits, run: speechada prepare {known} FOLDER OUT"
        )
        listing.problems.append(Problem(str(folder), "", "known_corpus", message, fatal=False))
    if reported:
        message = f"{reported[0]} holds the clips of a run's report, and was not read"
        listing.problems.append(Problem(str(folder), "", "row", message, fatal=False))
    paired = set(map(pairing, audio))
    if stray := [
        str(paths[0])
        for key, paths in transcripts.items()
        if key not in paired and not _NOT_A_TRANSCRIPT.match(paths[0].name)
    ]:
        message = (
            f"{len(stray)} text files have no audio of the same name and were not read: {some(stray, 3)}"
        )
        listing.problems.append(Problem(str(folder), "", "row", message, fatal=False))
    if manifests and not paired & transcripts.keys() and not listing.has_tiers:
        message = f"read as audio with no transcripts; if it has some, {instead}"
        listing.problems.append(Problem(str(folder), "", "unlabelled", message, fatal=False))
    return listing


def _annotate(
    listing: Listing,
    audio: list[Path],
    annotations: list[Path],
    tiers: Sequence[str],
    data_root: Path | None,
    only_listed: bool = False,
) -> None:
    """Put the rows of its annotations in the place of a recording's one row."""
    if not annotations:
        return
    whole = dict(zip(map(absolute, audio), listing.rows, strict=True))
    namesakes = {pairing(path): row for path, row in whole.items()}
    typed = {path for path, row in whole.items() if row.get("words") or row.get("phones")}
    reader = AnnotationReader(tiers, Finder(data_root, whole), typed)
    for path in annotations:
        try:
            reader.add(path)
        except (InputError, OSError) as error:
            row = next(filter(None, (namesakes.get((absolute(path).parent, s)) for s in stems(path))), None)
            if row and (tiers or row.untranscribed):
                row.fail(str(error), "transcript")
            else:
                listing.problems.append(Problem("", "", "annotation", f"not read: {error}", fatal=False))
    cut = reader.rows(lambda path: whole[path].get("speaker") if path in whole else "")
    for path, rows in cut.items():
        for row in rows:
            row.cells["folder"] = whole[path].get("folder") if path in whole else ""
    if only_listed and cut and not reader.copies & whole.keys():
        message = f"it links to {next(iter(cut))}, not to {audio[0].name}, and was not read"
        listing.problems.append(Problem(str(annotations[0]), "", "annotation", message, fatal=False))
        return
    # A row that failed stays, so that an unreadable file is not hidden by a sound one beside it.
    kept = {path: [row] for path, row in whole.items() if path not in reader.copies or row.fault}
    paths = dict.fromkeys([*whole, *cut])
    listing.rows = [row for path in paths for row in kept.get(path) or cut.get(path) or []]
    listing.problems += reader.problems
    listing.has_tiers = True
    check_row_count(listing.home, len(listing.rows))


def _known_corpus(audio: list[Path]) -> str | None:
    for name, pattern in _KNOWN_NAMES.items():
        if 2 * sum(bool(pattern.fullmatch(f"{path.parent.name}/{path.name}")) for path in audio) > len(audio):
            return name
    return None


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _row(audio: Path, transcripts: Iterable[Path]) -> Row:
    row = Row(str(audio), {"audio": str(absolute(audio)), "words": ""}, has_lines=True)
    paths = sorted(transcripts)
    row.untranscribed = not paths
    sources: dict[str, Path] = {}
    for path in paths:
        try:
            column, text = _transcript(path, is_timit=any(p.suffix.lower() == ".phn" for p in paths))
        except (InputError, OSError) as error:
            row.fail(str(error), "transcript")
            continue
        # Of two files with the same words, the .txt comes last, and its lines are kept.
        if not row.get(column) or text.split() == row.get(column).split():
            row.cells[column], sources[column] = text, path
        elif text:
            row.fail(
                f"{sources[column].name} and {path.name} give different transcripts; remove one", "transcript"
            )
    return row


def _transcript(path: Path, is_timit: bool) -> tuple[str, str]:
    """The column that a file fills, and its text. Lines of `START END LABEL` are phones, as in HTK."""
    lines = [_nfc(line) for _, line in read_lines(path)]
    labels = [found[1] for found in map(_TIMED_LABEL.fullmatch, lines) if found]
    timed = len(labels) == len(lines)
    text = "\n".join(lines)
    if path.suffix.lower() == ".phn":
        return "phones", " ".join(labels) if timed else text
    if timed and len(lines) > 1:
        return "phones", " ".join(labels)
    if lines and 2 * sum(bool(_TIMES.match(line)) for line in lines) >= len(lines):
        raise InputError(
            f"{path} has times before its text, and is not in Audacity's format (START, END and LABEL, "
            "with tabs between them); keep only the words"
        )
    # TIMIT puts the first and the last sample before the sentence.
    return "words", re.sub(r"^0\s+\d{4,}\s+", "", text) if is_timit else text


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
