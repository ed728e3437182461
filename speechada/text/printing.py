"""Users' text on a terminal, which would obey the escape codes in it."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With control characters spelled out, but for tabs and line ends."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
