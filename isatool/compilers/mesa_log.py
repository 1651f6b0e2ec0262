"""Parting what INTEL_DEBUG makes Mesa print from all else on a process's standard error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from isatool.compilers.compiler import Dump
from isatool.compilers.targets import Target

_MARKERS = ("NIR (", "Native code for ")
_START = re.compile(r"NIR \(([^)\n]+)\) for .* shader:$|Native code for .* shader")
_NIR_HEAD = re.compile(r"\s|$|[\w-]+:|decl_|impl ")
_NIR_BETWEEN_FUNCTIONS = re.compile(r"$|decl_|impl ")
_CODE = re.compile(
    r"""SIMD\d+\ shader: | $ | (?:LABEL|L)\d+: | \s+(?:START|END)\ B\d
    | \s* (?:\([^)]*\)\s*)? [a-z][\w.]* (?:\ \w+)? \s? (?:\(\d+(?:\|M\d+)?\) | \s+null | \s*; | \s*\{ | $)
    | \s.*MsgDesc:""",
    re.VERBOSE,
)
_NAME = re.compile(r"Native code for (.*) compute shader (.*?) ?\((?:src_hash|sha1|blake3) (?:0x)?(\w{8})")
_WIDTH = re.compile(r"^SIMD(\d+) shader:", re.MULTILINE)


class _State(Enum):
    OUTSIDE = auto()
    NIR_HEAD = auto()
    NIR_BODY = auto()
    NIR_BETWEEN_FUNCTIONS = auto()
    CODE = auto()


@dataclass
class _Section:
    form: str | None
    """Of NIR: `final form`. None for native code."""
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).rstrip() + "\n"


class MesaLog:
    """Takes the stream in pieces of any size, so that a program's own output need not wait."""

    def __init__(self) -> None:
        self._state = _State.OUTSIDE
        self._partial = ""
        self._sections: list[_Section] = []

    def feed(self, text: str) -> str:
        """Gives back what is not part of a dump."""
        *lines, self._partial = (self._partial + text).split("\n")
        others = "".join(map(self._take_line, lines))
        may_start = any(mark in self._partial or mark.startswith(self._partial) for mark in _MARKERS)
        if self._state is _State.OUTSIDE and not may_start:
            others, self._partial = others + self._partial, ""
        return others

    def finish(self) -> str:
        """Gives back a last line that had no end."""
        rest, self._partial = self._partial, ""
        return rest

    def dumps(self, target: Target | None) -> Iterator[Dump]:
        """The compute shaders so far. Mesa prints native code only for the width that it chose."""
        attempts: list[str] = []
        for section in self._sections:
            if section.form == "final form":
                attempts.append(section.text)
            elif section.form == "from SPIR-V":
                attempts = []
            elif section.form is None:
                text, name = section.text, _NAME.match(section.lines[0])
                if name and (found := _WIDTH.search(text)):
                    width = int(found[1])
                    nir = _nir_of_width(attempts, width, target)
                    yield Dump(_name(*name.groups()), text, width, {"final.nir": nir} if nir else {})
                attempts = []

    def _take_line(self, line: str) -> str:
        if ("NIR (" in line or "Native code" in line) and (start := _START.search(line)):
            self._state = _State.NIR_HEAD if start[1] else _State.CODE
            self._sections.append(_Section(start[1], [line[start.start() :]]))
            return line[: start.start()]
        if not self._continues(line):
            # Another thread may write in the middle of a function, whose end is still to come.
            if self._state is not _State.NIR_BODY:
                self._state = _State.OUTSIDE
            return line + "\n"
        self._sections[-1].lines.append(line)
        if line.startswith("impl "):
            self._state = _State.NIR_BODY
        elif line == "}":
            self._state = _State.NIR_BETWEEN_FUNCTIONS
        return ""

    def _continues(self, line: str) -> bool:
        match self._state:
            case _State.NIR_BODY:
                return line[:1] in " \t}"
            case _State.NIR_HEAD:
                return bool(_NIR_HEAD.match(line))
            case _State.NIR_BETWEEN_FUNCTIONS:
                return bool(_NIR_BETWEEN_FUNCTIONS.match(line))
            case _State.CODE:
                return bool(_CODE.match(line))
        return False


def _name(label: str, name: str, source_hash: str) -> str:
    """Vulkan shaders seldom have a name, so Mesa's hash stands in."""
    return next(
        (text for text in (name, label) if text not in ("", "(null)", "unnamed")), f"shader-{source_hash}"
    )


def _nir_of_width(attempts: list[str], width: int, target: Target | None) -> str | None:
    """Mesa prints the NIR of each width that it tries. Before it named the width, it tried narrow ones first."""
    if named := [
        nir for nir in attempts if f"\nmax_subgroup_size: {width}\nmin_subgroup_size: {width}\n" in nir
    ]:
        return named[-1]
    if len(attempts) < 2:
        return attempts[0] if attempts else None
    narrowest = target.widths[0] if target else None
    if width in (8, narrowest):
        return attempts[0]
    # With no target, SIMD16 may be the first of 16 and 32, or the last of 8 and 16.
    return attempts[-1] if narrowest or width == 32 else None
