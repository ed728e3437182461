"""Users' text on a terminal, which would obey the escape codes in it."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODES = re.compile(
    r"""(?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]
    | \x1b\] [^\x07\x1b\n]{0,2000} (?:\x07|\x1b\\)  # A window's title, or a link.
    | \x1b [()][0-9A-Z] | \x1b [78=>]
    | (?:\^\[|\\e|\\033|\\x1[bB]|\\u001[bB]|␛|←) \[ [\d;]* [mK]  # The escape was spelled out,
    | \[ \d{1,3} (?:;\d{1,3}){0,8} m (?!\w*\])  # or lost on the way.
    | [\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]""",
    re.VERBOSE,
)


def printable(text: str) -> str:
    """With control characters spelled out, but for tabs and line ends."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def without_codes(text: str) -> str:
    """Without a terminal's colour codes, and without the control characters that are not white space."""
    return _CODES.sub("", text)
