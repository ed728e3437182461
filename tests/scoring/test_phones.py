import pytest

from speechada.errors import InputError
from speechada.scoring.phones import map_phones

TIMIT = (
    "b d g p t k dx q bcl dcl gcl pcl tcl kcl jh ch s sh z zh f th v dh m n ng em en eng nx l r w y hh hv el "
    "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h pau epi h#"
)


@pytest.mark.parametrize("case", [str.lower, str.upper])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("timit39", "sil b ih sil d aa sil"),
        ("timit39_kaldi", "sil sil b ih sil sil sil d aa sil sil"),
        ("timit48", "sil vcl b ix cl sil vcl d ao cl sil"),
    ],
)
def test_conventions_for_silence(name, expected, case):
    phones = case("h# bcl b ix q tcl pau dcl d ao kcl h#").split()
    assert " ".join(map_phones(phones, name)) == expected


def test_the_folds_of_lee_and_hon():
    phones = "ao ax ax-h axr hv ix el em en nx eng zh ux gcl pcl epi"
    assert " ".join(map_phones(phones.split(), "timit39_kaldi")) == (
        "aa ah ah er hh ih l m n n ng sh uw sil sil sil"
    )
    assert (
        " ".join(map_phones(phones.split(), "timit48")) == "ao ax ax er hh ix el m en n ng zh uw vcl cl epi"
    )


def test_set_sizes_and_that_folding_in_steps_changes_nothing():
    phones = TIMIT.split()
    training, scoring = map_phones(phones, "timit48"), map_phones(phones, "timit39")
    assert [len(set(each)) for each in (phones, training, scoring)] == [61, 48, 39]
    assert map_phones(training, "timit39") == map_phones(scoring, "timit39") == scoring


def test_only_silence_is_merged_even_across_a_glottal_stop():
    assert map_phones(["pau", "q", "tcl", "ix", "ih"], "timit39") == ("sil", "ih", "ih")


def test_unknown_names_are_named():
    with pytest.raises(InputError, match="'AH0'"):
        map_phones(["b", "AH0"], "timit39")
    with pytest.raises(InputError, match=r"'timit40'.*timit39"):
        map_phones([], "timit40")
