"""The JSON form of every result."""

import re

import msgspec

_NUMBER_ARRAY = re.compile(rb"\[\n[-+.,\deE\snul]+\]")


class Result(msgspec.Struct, kw_only=True):
    """The base of what a command prints with `--json`."""

    schema: int = 1


def to_json(result: Result) -> bytes:
    """Indented, but with each array of numbers on one line: they hold a value per instruction."""
    indented = msgspec.json.format(msgspec.json.encode(result), indent=2)
    return _NUMBER_ARRAY.sub(lambda array: b"".join(array[0].split()), indented) + b"\n"
