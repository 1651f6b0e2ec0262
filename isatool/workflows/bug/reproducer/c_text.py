"""Other people's names and values as C, in which they stay data."""

import re

_PLAIN = re.compile(rb"[A-Za-z0-9 _.,=+/-]")


def string(text: str) -> str:
    letters = (bytes([byte]) for byte in text.encode(errors="surrogateescape"))
    return (
        '"' + "".join(each.decode() if _PLAIN.match(each) else f"\\{each[0]:03o}" for each in letters) + '"'
    )


def sized_bytes(value: bytes) -> str:
    """Two arguments of a call."""
    return f'{len(value)}, "' + "".join(f"\\x{byte:02x}" for byte in value) + '"'


def word(name: str) -> str:
    """Fit for an identifier, a comment or a file's name."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)[:40]
