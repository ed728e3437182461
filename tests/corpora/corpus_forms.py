"""One list of utterances, written in each corpus form as its own tools write it."""

import csv
import json

import numpy as np
import soundfile

FORMS = (
    "speechbrain.csv",
    "plain.csv",
    "common_voice.tsv",
    "speechbrain.json",
    "nemo.json",
    "kaldi",
    "folder",
)


def noise(path, seconds=1.0, rate=16000, level=0.3, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).uniform(-level, level, round(seconds * rate)), rate)
    return path


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def write_form(home, form, utterances):
    """Audio is linked into `home/clips/SPEAKER/` and named by relative paths. Returns the corpus's path."""
    rows = []
    for u in utterances:
        name = f"{u.speaker}/{u.id}.wav"
        (home / "clips" / u.speaker).mkdir(parents=True, exist_ok=True)
        (home / "clips" / name).symlink_to(u.audio)
        rows.append((u, name))
    path = home / form
    if form == "speechbrain.csv":
        cells = [[u.id, u.duration, f"$data_root/clips/{n}", u.speaker, u.words] for u, n in rows]
        _table(path, ["ID", "duration", "wav", "spk_id", "wrd"], cells)
    elif form == "plain.csv":
        _table(path, ["file", "speaker", "transcript"], [[f"clips/{n}", u.speaker, u.words] for u, n in rows])
    elif form == "common_voice.tsv":
        lines = [f"{u.speaker}\t{n}\t9f3\t{u.words}\t2\t\n" for u, n in rows]
        write_files(home, {form: "client_id\tpath\tsentence_id\tsentence\tup_votes\tage\n" + "".join(lines)})
    elif form == "speechbrain.json":
        entries = {
            u.id: {
                "wav": f"{{data_root}}/clips/{n}",
                "length": u.duration,
                "spk_id": u.speaker,
                "words": u.words,
            }
            for u, n in rows
        }
        path.write_text(json.dumps(entries, indent=2))
    elif form == "nemo.json":
        entries = [
            {"audio_filepath": f"clips/{n}", "duration": u.duration, "text": u.words, "speaker": u.speaker}
            for u, n in rows
        ]
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    elif form == "kaldi":
        files = {
            "wav.scp": "".join(f"{u.id} sph2pipe -f wav -p -c 1 clips/{n} |\n" for u, n in rows),
            "text": "".join(f"{u.id} {u.words}\n" for u, _ in rows),
            "utt2spk": "".join(f"{u.id} {u.speaker}\n" for u, _ in rows),
        }
        path = write_files(home / "data/train", files)
    else:
        path = write_files(home / "clips", {n.removesuffix("wav") + "txt": u.words for u, n in rows})
    return path


def _table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
