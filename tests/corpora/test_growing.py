"""A clip that was held out stays held out as the corpus grows."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechada.asr.experiment.holding_out import hold_out
from speechada.asr.experiment.rounds import Rounds, remember
from speechada.asr.experiment.schema import OwnData
from speechada.asr.model.split_record import parts_in, record_of, stretches
from speechada.corpora.utterance import Utterance

HELD = ("target_dev", "target_test")


def clip(name, speaker, audio=None, start=0.0, seconds=3.0, words="yes"):
    return Utterance(
        name, Path(audio or name), speaker, seconds, words=words, start=start, stop=start + seconds
    )


def split(clips, earlier, has_source=False):
    splits = {"target_train": list(clips)} | ({"source_train": [clip("s", "sam")]} if has_source else {})
    hold_out(splits, earlier, OwnData(source="source" if has_source else None))
    return {each.id: name for name, part in splits.items() for each in part if "target" in name}


# Each week adds clips, of a few speakers in a few files.
WEEK = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 5), st.floats(0.5, 300)), min_size=1, max_size=15)


@settings(max_examples=150)
@given(st.lists(WEEK, min_size=2, max_size=4), st.integers(1, 7), st.booleans(), st.randoms())
def test_no_growth_takes_a_clip_out_of_its_held_out_set(weeks, voices, has_source, random):
    clips, before = [], {}
    for week in weeks:
        for voice, take, seconds in week:
            speaker, number = f"voice{voice % voices}", len(clips)
            clips.append(clip(f"c{number}", speaker, f"{speaker}/{take}", 400.0 * number, seconds))
        now = split(clips, before, has_source)
        assert now.keys() == {each.id for each in clips}
        assert all(now[name] == part for name, part in before.items() if part in HELD)
        assert "target_train" in now.values()
        if set(before.values()) >= set(HELD):
            assert all(now[name] == part for name, part in before.items()), "nor is a trained clip tested on"
            for speaker in {each.speaker for each in clips}:
                own = [each.id for each in clips if each.speaker == speaker]
                if len(was := {before[name] for name in own if name in before}) == 1 and was <= set(HELD):
                    assert {now[name] for name in own} == was, "a held-out voice stays unheard"
        assert split(random.sample(clips, len(clips)), now, has_source) == now
        before = now


def speech(speakers, count):
    return [clip(f"{speaker}-{number}", f"voice{speaker}") for speaker in speakers for number in range(count)]


@pytest.mark.parametrize(
    ("first", "second", "sizes"),
    [
        (speech([0], 20), speech([0], 100), [70, 15, 15]),
        (speech(range(3), 4), speech(range(20), 4), [48, 16, 16]),
    ],
)
def test_the_parts_grow_towards_their_shares(first, second, sizes):
    parts = list(split(second, split(first, {})).values())
    assert [parts.count(name) for name in ("target_train", *HELD)] == sizes


def test_a_held_out_clip_that_loses_its_transcript_is_not_trained_on():
    before = split(speech([0], 20), {})
    held = next(name for name, part in before.items() if part == "target_test")
    assert held not in split(
        [*(c for c in speech([0], 20) if c.id != held), clip(held, "voice0", words=None)], before
    )


def test_speech_that_was_heard_untranscribed_goes_to_training_once_it_has_a_transcript():
    more = speech(range(3, 20), 4)
    earlier = split(speech(range(3), 4), {}) | {each.id: "target_unlabelled" for each in more}
    now = split(speech(range(20), 4), earlier)
    assert {now[each.id] for each in more} == {"target_train"}


def test_a_recording_is_known_again_when_it_is_moved_and_cut_anew(tmp_path):
    old, new = tmp_path / "old.wav", tmp_path / "new.wav"
    old.write_bytes(b"sound")
    parts = {"target_train": [clip("a", "ann", old, 0, 10)], "target_test": [clip("b", "ann", old, 10, 10)]}
    record = record_of(parts, [])
    old.rename(new)
    cuts = [clip("x", "bo", new, start, seconds) for start, seconds in [(0, 10.2), (8, 4), (13, 3), (21, 3)]]
    assert parts_in(record, stretches(cuts)) == {0: "target_train", 1: "target_test", 2: "target_test"}


def test_the_run_with_most_of_the_clips_decides_and_a_begun_run_keeps_its_answer(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    clips = [clip(name, "ann", tmp_path / name) for name in "abc"]
    for each in clips:
        each.audio.write_text(each.id)
    first = Rounds(remembered=True)
    assert first.earlier(clips, [], tmp_path / "begun") == {}
    first.pin(tmp_path / "begun")
    remember(record_of({"target_train": clips[:1], "target_test": clips[1:]}, []))
    remember(record_of({"target_train": clips[2:]}, []))
    (tmp_path / "state/speechada/splits/torn.json").write_text("{")
    found = Rounds(remembered=True).earlier(clips, [], tmp_path / "new")
    assert found == {"a": "target_train", "b": "target_test", "c": "target_test"}
    assert Rounds(remembered=True).earlier(clips, [], tmp_path / "begun") == {}
    assert Rounds().earlier(clips, [], tmp_path / "new") == {}
