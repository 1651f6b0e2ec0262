"""Marks source lines in a listing, from a second build of its kernel that has line information.

No compiler promises the same code with that information, so the listing is never the second build's own.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from isatool.base.errors import IsatoolError
from isatool.base.interruption import Threads
from isatool.case.files import located
from isatool.case.variant import Variant
from isatool.isa.dialects import DIALECTS
from isatool.isa.model import Instruction, Program
from isatool.isa.read import read_programs
from isatool.isa.source_marks import NOWHERE, Frames, Origin, is_mark, mark_of, read_marks, short_name
from isatool.results.listing import Listing
from isatool.results.source_line import NoSourceLines, SourceLine
from isatool.toolchain.compile_cache import load, store
from isatool.worker.pool import has_spare_cores

Tracer = Callable[[Program, Listing, Listing], list[Frames] | None]
"""Takes a program, its listing and the second build's, and returns where each instruction comes from.

It returns None if the second build has other code.
"""

_LINE_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:line\b|\d)", re.MULTILINE)
_COMMENT = re.compile(r"//.*|/\*.*?(?:\*/|$)|^(?:(?!/\*).)*?\*/")
_MOST_QUOTED = 120
# After the end of the thread, IGC writes a hash of the source and the options.
_IGC_HASH = r"null<1>:ud 0x\w+:ud\b"
_NO_CODE = re.compile(rf" ?(?://|; ).*|{_IGC_HASH}|`\([^)]*\)|\.LBB\w+")


class _Marked(NamedTuple):
    text: str
    why_not: NoSourceLines | None = None

    def applied_to(self, listing: Listing) -> Listing:
        build = structs.replace(listing.build, no_source_lines=self.why_not)
        return structs.replace(listing, text=self.text, build=build)


def without_lines(listing: Listing, why: NoSourceLines) -> Listing:
    return _Marked(listing.text, why).applied_to(listing)


def with_source_lines(
    variant: Variant,
    build: Callable[[], Listing],
    build_with_lines: Callable[[Variant], Listing],
    trace: Tracer,
    inputs: object | None,
) -> Listing:
    """Returns `build`'s listing with marks, or with the reason for none. `inputs` is a key for the cache."""
    key = inputs and (inputs, "source lines")
    if known := load(key, _Marked):
        return known.applied_to(build())
    with Threads(1) as thread:
        start = cache(lambda: thread.submit(build_with_lines, _numbered_as_written(variant)))
        if has_spare_cores():
            start()
        listing = build()
        try:
            marked = _marked(listing, start().result(), variant, trace)
        except IsatoolError:
            return without_lines(listing, "failed")
    store(key, marked)
    return marked.applied_to(listing)


def _numbered_as_written(variant: Variant) -> Variant:
    """Blanks `#line`, after which a compiler would tell numbers that are not those of the file."""
    lines = variant.own_text.split("\n")
    blanked = ["" if _LINE_DIRECTIVE.match(line) else line for line in lines]
    return variant if blanked == lines else variant.with_text("\n".join(blanked))


def _marked(listing: Listing, with_lines: Listing, variant: Variant, trace: Tracer) -> _Marked:
    programs = read_programs(listing.text, listing.build.generation)
    traced = trace(programs[0], listing, with_lines) if programs else None
    if traced is None:
        return _Marked(listing.text, "other-code")
    files = _Files(variant)
    origins = [*map(cache(files.origin_of), traced)]
    if all(origin == NOWHERE for origin in origins):
        return _Marked(listing.text, "compiler")
    return _Marked(_with_marks(listing.text, programs[0], origins, files.source))


def trace_same_code(program: Program, listing: Listing, with_lines: Listing) -> list[Frames] | None:
    """The tracer for a compiler that marks its listing."""
    others = read_programs(with_lines.text, listing.build.generation)
    if not others or _code(others[0].instructions) != _code(program.instructions):
        return None
    notes = enumerate((" ".join(line.split()) for line in with_lines.text.split("\n")), 1)
    numbers, frames = zip((0, ()), *read_marks(notes), strict=True)
    return [frames[bisect_left(numbers, each.line) - 1] for each in others[0].instructions]


def _code(instructions: Iterable[Instruction]) -> list[tuple[str, tuple[int, ...]]]:
    """Line information may renumber the labels."""
    return [(_NO_CODE.sub("", each.text), each.targets) for each in instructions]


class _Files:
    """The user's files. What else a compiler names is one of its own headers."""

    def __init__(self, variant: Variant) -> None:
        self._name, self._lines = variant.compiled_name, variant.text.split("\n")
        self._path = located(variant.path)
        self._included = variant.included_texts
        self._restore = variant.restore_paths
        self._find = cache(self._included_file)
        self._lines_of = cache(self._included_lines)
        self.source = _plain_name(variant.path)

    def origin_of(self, frames: Frames) -> Origin:
        known = [found for found in map(self._quoted, frames) if found]
        call = next((place.line for place, is_source in known if is_source), None)
        return Origin(call, known[0][0]) if known else NOWHERE

    def _quoted(self, frame: SourceLine) -> tuple[SourceLine, bool] | None:
        """Returns the line with its text, and whether it is one of the source itself."""
        if file := self._find(frame.file):
            name, lines = _plain_name(file), self._lines_of(file)
            name = f"./{name}" if name == self.source else name
        elif short_name(frame.file) in (self._name, self._path.name):
            name, lines = self.source, self._lines
        else:
            return None
        if frame.line > len(lines):
            return None
        code = " ".join(_COMMENT.sub("", lines[frame.line - 1]).split())
        text = code if len(code) <= _MOST_QUOTED else f"{code[:_MOST_QUOTED]} ..."
        return SourceLine(name, frame.line, "".join(filter(str.isprintable, text))), file is None

    def _included_file(self, told: str) -> Path | None:
        """clang leaves out the start of a path that its working folder shares."""
        told = self._restore(told)
        if os.path.isabs(told):  # noqa: PTH117
            return file if (file := located(Path(told))) in self._included else None
        ending = f"/{os.path.normpath(told)}"
        found = [file for file in self._included if str(file).endswith(ending)]
        return found[0] if len(found) == 1 and told != self._name else None

    def _included_lines(self, file: Path) -> list[str]:
        """A file that renumbers itself has none that can be trusted."""
        text = self._included[file]
        return [] if _LINE_DIRECTIVE.search(text) else text.split("\n")


def _plain_name(file: Path) -> str:
    return "".join(each if each.isprintable() and each not in ":\\" else "_" for each in file.name)


def _with_marks(text: str, program: Program, origins: list[Origin], source: str) -> str:
    """The marks that a user's own option made the compiler write give way."""
    sign = next(each.comment_mark for each in DIALECTS if each.name == program.dialect)
    marks: dict[int, str] = {}
    current = NOWHERE
    for instruction, origin in zip(program.instructions, origins, strict=True):
        if origin != current:
            file = "" if marks else f"{sign} File: {source}\n"
            marks[instruction.line], current = f"{file}{sign} {mark_of(origin, source)}\n", origin
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(marks.get(at, "") + line for at, line in lines if not is_mark(" ".join(line.split())))
