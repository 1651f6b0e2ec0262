"""Version numbers as tuples, which compare and match by prefix."""

import re

Version = tuple[int, ...]


def numbers(text: str) -> Version:
    """Every number in the text: `libz.so.1.2.13` is (1, 2, 13)."""
    return tuple(map(int, re.findall(r"[0-9]+", text)))


def upstream(debian_version: str) -> str:
    """The upstream version: `1:25.0.7-2+deb13u1` is `25.0.7`."""
    return re.split(r"[^0-9.]", debian_version.split(":")[-1])[0].rstrip(".")


def series(version: str) -> str:
    """The release that a point release belongs to: `25.0.7` is `25.0`."""
    return ".".join(version.split(".")[:2])


def begins_with(version: str, wanted: str) -> bool:
    return f"{version}.".startswith(f"{wanted}.")
