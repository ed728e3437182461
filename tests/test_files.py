import pytest

from speechada.files import atomic, remove


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("linked", [False, True])
def test_a_folder_that_is_written_again_keeps_what_others_put_there(linked, tmp_path):
    theirs = {"README.md": "mine", ".git/HEAD": "main", "inner/notes.txt": "mine too"}
    fill(tmp_path / "real", theirs | {"weights": "old", "inner/scores": "old"})
    (tmp_path / "link").symlink_to(tmp_path / "real")
    ours = {"weights": "new", "inner/scores": "new", "more/file": "new"}
    with atomic(tmp_path / ("link" if linked else "real")) as scratch:
        fill(scratch, ours)
    assert contents(tmp_path / "real") == theirs | ours
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"]
    remove(tmp_path / "link")
    assert contents(tmp_path / "real") == theirs | ours


def test_a_folder_stays_as_it_was_if_the_writing_fails(tmp_path):
    fill(tmp_path / "model", {"weights": "old"})
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "model") as scratch:
        fill(scratch, {"weights": "new"})
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"model/weights": "old"}
