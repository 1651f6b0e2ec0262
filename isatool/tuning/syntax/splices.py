"""Replacements of ranges of a file, which nest, so that one edit can copy what another has changed."""

import codecs
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from isatool.case.model import EditedFile

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    content: bytes = field(repr=False)

    @cached_property
    def text(self) -> str:
        """It keeps the byte-order mark, the line ends and any bytes that are not UTF-8."""
        return self.content.decode(*self._codec)

    @cached_property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\r" if "\r" in self.text else "\n"

    def encoded(self, text: str) -> bytes:
        return text.encode(*self._codec)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_of(offset) - 1]

    def indent_at(self, offset: int) -> str:
        before = self.text[self.line_start(offset) : offset]
        return before[: len(before) - len(before.lstrip(" \t"))]

    @cached_property
    def _line_starts(self) -> list[int]:
        end = self.newline[-1]
        return [0, *accumulate(len(line) + 1 for line in self.text.split(end))]

    @property
    def _codec(self) -> tuple[str, str]:
        utf_16 = _UTF_16.get(self.content[:2])
        return (utf_16, "surrogatepass") if utf_16 else ("utf-8", "surrogateescape")


class Copy(NamedTuple):
    """A range of the original text, with the other splices that lie inside it."""

    start: int
    end: int
    indent: str = ""
    """It is put before each line after the first, except a directive at the margin."""


class Splice(NamedTuple):
    """Two splices of a file either nest or do not meet. Equal ones are made once."""

    file: SourceFile
    start: int
    end: int
    parts: tuple[str | Copy, ...]
    """A line feed in a string becomes the file's own line end."""


def replacement(file: SourceFile, start: int, end: int, *parts: str | Copy) -> Splice:
    return Splice(file, start, end, parts)


def insertion(file: SourceFile, offset: int, text: str) -> Splice:
    return Splice(file, offset, offset, (text,))


def spliced(splices: Iterable[Splice]) -> tuple[EditedFile, ...]:
    by_file: dict[SourceFile, list[Splice]] = {}
    for splice in dict.fromkeys(splices):
        by_file.setdefault(splice.file, []).append(splice)
    edited = []
    for file, own in by_file.items():
        own.sort(key=_outermost_first)
        edited.append(EditedFile(file.path, file.encoded(_rendered(file, own, Copy(0, len(file.text))))))
    return tuple(sorted(edited, key=lambda each: each.path))


def _outermost_first(splice: Splice) -> tuple[int, ...]:
    """Of two with one range, that which copies the range holds the other."""
    _, start, end, parts = splice
    return start, end > start, -end, Copy(start, end) not in parts


def _rendered(file: SourceFile, splices: list[Splice], copy: Copy) -> str:
    pieces, done = [], copy.start
    for at, splice in enumerate(splices):
        if not done <= splice.start < copy.end or splice.end > copy.end:
            continue
        pieces.append(file.text[done : splice.start])
        pieces += [
            part.replace("\n", file.newline)
            if isinstance(part, str)
            else _rendered(file, splices[at + 1 :], part)
            for part in splice.parts
        ]
        done = splice.end
    first, *rest = "".join([*pieces, file.text[done : copy.end]]).split(file.newline[-1])
    moved = (copy.indent + line if line.strip() and line[0] != "#" else line for line in rest)
    return file.newline[-1].join([first, *moved])
