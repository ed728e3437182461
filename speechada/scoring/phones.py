"""Fold TIMIT's 61 phones into the 48 used for training and the 39 used for scoring (Lee and Hon, 1989)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from speechada.errors import InputError

SILENCE = "sil"

_SET_39 = (
    "aa ae ah aw ay b ch d dh dx eh er ey f g hh ih iy jh k l m n ng ow oy p r s sh sil t th uh uw v w y z"
)
_FROM_48_TO_39 = {
    "ao": "aa",
    "ax": "ah",
    "cl": SILENCE,
    "el": "l",
    "en": "n",
    "epi": SILENCE,
    "ix": "ih",
    "vcl": SILENCE,
    "zh": "sh",
}
_FROM_61_TO_48 = {
    "ax-h": "ax",
    "axr": "er",
    "em": "m",
    "eng": "ng",
    "hv": "hh",
    "nx": "n",
    "ux": "uw",
    **dict.fromkeys(("bcl", "dcl", "gcl"), "vcl"),
    **dict.fromkeys(("pcl", "tcl", "kcl"), "cl"),
    **dict.fromkeys(("h#", "pau"), SILENCE),
}
_TO_48 = {phone: phone for phone in (*_SET_39.split(), *_FROM_48_TO_39)} | _FROM_61_TO_48
_TO_39 = {phone: _FROM_48_TO_39.get(folded, folded) for phone, folded in _TO_48.items()}


@dataclass(frozen=True, slots=True)
class PhoneMap:
    table: Mapping[str, str | None]
    """From each known phone, in lower case, to what it becomes; None deletes it."""
    merge_silence: bool
    convention: str
    """For results: figures under different conventions cannot be compared."""


PHONE_MAPS = {
    "timit39": PhoneMap({**_TO_39, "q": None}, True, "39 phones, repeated sil merged"),
    "timit39_kaldi": PhoneMap({**_TO_39, "q": None}, False, "39 phones, repeated sil kept as in Kaldi"),
    "timit48": PhoneMap({**_TO_48, "q": None}, False, "48 phones, repeated sil kept"),
}


def map_phones(phones: Iterable[str], name: str) -> tuple[str, ...]:
    """Map phones of the 61, 48 or 39 set, in either letter case, to lower-case phones of the named set."""
    if name not in PHONE_MAPS:
        raise InputError(f"unknown phone map {name!r}: choose from {', '.join(PHONE_MAPS)}")
    phone_map = PHONE_MAPS[name]
    mapped: list[str] = []
    for phone in phones:
        if phone.lower() not in phone_map.table:
            raise InputError(
                f"unknown phone {phone!r}: the {name} map takes only phones of TIMIT's 61, 48 or 39 set"
            )
        folded = phone_map.table[phone.lower()]
        repeated_silence = folded == SILENCE and mapped[-1:] == [SILENCE]
        if folded is not None and not (phone_map.merge_silence and repeated_silence):
            mapped.append(folded)
    return tuple(mapped)
