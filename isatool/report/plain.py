"""Other people's text, made harmless for a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape sequences and direction overrides in a kernel name or a log are shown, not obeyed."""
    return _CONTROL.sub("\ufffd", text)
