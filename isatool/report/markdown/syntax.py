"""Text, code and tables, in which what a user wrote stays text."""

import re
from collections.abc import Iterable, Sequence

from isatool.report.plain import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|~$&{]|(?<![^\W_])_|_(?![^\W_])|^[-+=/#]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# Trackers turn these into mentions, references, emoji and links after Markdown's own escapes are gone.
_REFERENCE = re.compile(r"[@#!%](?=\w)|:(?=//|\w+:)|\bwww(?=\.)")


def as_text(text: str) -> str:
    """On one line, and with nothing in it that a tracker would act on."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _REFERENCE.sub("\\g<0>\u2060", _LIST_NUMBER.sub(r"\1\\\2", escaped))


def code_span(text: str) -> str:
    ticks, code = _ticks(text, 1), " ".join(printable(text).split())
    return code and f"{ticks} {code} {ticks}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(text: str, language: str = "") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [map(as_text, head), ["---"] * len(head), *(map(as_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
