"""The comments and directives with which a listing says where the code after them comes from.

isatool writes its own in IGC's manner, in every dialect:

    // File: scale.cl
    // Line 7: x[i] = root(y);
    // Line 2 of root.h, called at line 7: return sqrt(x);
    // Line 0
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from isatool.isa.patterns import pattern
from isatool.results.source_line import SourceLine

Frames = tuple[SourceLine, ...]
"""A line, and then the calls through which it was inlined. It is empty for code with no line."""

_NUMBER = r"(\d{1,9})\b"
_STARTS = ("// Line ", "; Line ", "// File: ", "; File: ", "//## File ", ".loc ", "[")
_FILE = pattern(r"(?://|;) File: (.+)")
_LINE = pattern(
    rf"(?://|;) Line {_NUMBER}(?: of ([^:]+?)(?:, called at line {_NUMBER})?(?=:|$))?(?:: ?(.*))?"
)
_PTI = pattern(rf"\[ *{_NUMBER}\] (.*)")
_NVDISASM = pattern(rf'"([^"]*)", line {_NUMBER}')
_LOC = pattern(rf"\.loc {_NUMBER} {_NUMBER}[^;]*(?:; (.*))?")
_LLVM_FRAME = pattern(rf"(.+?):{_NUMBER}(?::\d+)?[ \]]*$")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".cuh", ".clh", ".hlsli", ".inc", ".inl")


class Origin(NamedTuple):
    source_line: int | None
    """The line of the kernel's own file: that of the code itself, or else of the call that leads to it."""
    place: SourceLine | None
    """The code's own line, which may be in an included file."""


NOWHERE = Origin(None, None)


def is_mark(note: str) -> bool:
    return note.startswith(_STARTS) and (note[0] != "[" or bool(_PTI.match(note)))


def read_marks(notes: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Frames]]:
    """Takes a listing's numbered comments and directives, and yields each mark with its number."""
    file, current = "", 0
    inlined: Frames = ()
    for number, note in notes:
        if not note.startswith(_STARTS):
            # The compiler's own routines follow the kernel, with no marks.
            if note.startswith(".type ") and note.endswith("@function"):
                yield number, ()
        elif found := _FILE.match(note):
            # IGC states no line where only the file changes.
            file = found[1]
            yield number, _frames((file, current))
        elif found := _LINE.match(note):
            current = int(found[1])
            own = (SourceLine(found[2] or file, current, found[4] or ""),) if current else ()
            yield number, own + _frames((file, found[3] or 0))
        elif found := _PTI.match(note):
            yield number, (SourceLine(file, int(found[1]), found[2]),)
        elif found := _LOC.match(note):
            named = (_LLVM_FRAME.match(each) for each in (found[3] or "").split(" @[ "))
            frames = [(each[1], each[2]) for each in named if each]
            yield number, _frames(*frames or [(f"file {found[1]}", found[2])]) if int(found[2]) else ()
        elif note.startswith("//##") and (places := _frames(*_NVDISASM.findall(note))):
            # nvdisasm gives each call of a chain a line of its own, which starts where the last one ended.
            chain = inlined[:-1] + places if inlined[-1:] == places[:1] else places
            inlined = chain if len(places) > 1 else ()
            yield number, chain


def _frames(*places: tuple[str, str | int]) -> Frames:
    return tuple(SourceLine(file, int(line)) for file, line in places if int(line))


def source_of(notes: Iterable[tuple[int, str]], marks: Sequence[Frames]) -> str:
    """Returns the kernel's own file: the first that is named as calling others, and that is no header."""
    stated = (found[1] for _, note in notes if note.startswith(_STARTS) and (found := _FILE.match(note)))
    files = [*dict.fromkeys([*stated, *(frames[-1].file for frames in marks if frames)])]
    return min(files, key=lambda file: file.endswith(_HEADER_SUFFIXES), default="")


def origin_of(frames: Frames, source: str) -> Origin:
    """A header's line that is not quoted may be the compiler's own, so the call stands for it."""
    if not frames:
        return NOWHERE
    call = next((each for each in frames if each.file == source), None)
    own = call if call and not frames[0].text else frames[0]
    return Origin(call.line if call else None, SourceLine(short_name(own.file), own.line, own.text))


def short_name(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).name


def mark_of(origin: Origin, source: str) -> str:
    """Returns the words of isatool's own mark, without the comment sign."""
    line, place = origin
    if place is None:
        return "Line 0"
    call = f", called at line {line}" if line else ""
    included = "" if (place.file, place.line) == (source, line) else f" of {place.file}{call}"
    return f"Line {place.line}{included}: {place.text}".removesuffix(": ")
