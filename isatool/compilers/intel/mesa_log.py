"""Separates Mesa's INTEL_DEBUG output from the rest of a process's standard error."""

import re
from enum import Enum, auto

from isatool.compilers.compiler import Dump
from isatool.compilers.targets import Target

_MARKERS = ("NIR (", "Native code for ", "CS compile failed")
_START = re.compile(r"NIR \(([^)\n]+)\) for .* shader:$|Native code for .* shader")
_REFUSED_WIDTH = re.compile(r"(?:SIMD\d+ )?CS compile failed: .*")
_NIR_HEAD = re.compile(r"\s|$|[\w -]+:|decl_|impl |spec\[\d+\] =")
_NIR_BETWEEN_FUNCTIONS = re.compile(r"$|decl_|impl ")
_CODE = re.compile(
    r"""SIMD\d+\ shader: | $ | (?:LABEL|L)\d+: | \s+(?:START|END)\ B\d | \s.*MsgDesc:
    | (?:\([^)]*\)\s*)? [a-z][\w.]* (?:\ \w+)? (?:\(\d+\)\s | \s+;)       # Up to 25: sync nop(1)
    | (?:\([^)]*\))? \s+ (?:[a-z]\S*\ \(\d+[|)] | (?:nop|illegal)\b)      # From 26.2: (W) sync.nop (1)
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"Native code for (.*) compute shader (.*?) ?\((?:src_hash|sha1|blake3) (?:0x)?(\w{8})")
_HEADER = re.compile(r"^SIMD(\d+) shader: (\d+) instructions", re.MULTILINE)
_SPEC = re.compile(r"^spec\[(\d+)\] =((?: 0x[0-9a-f]+)+)$", re.MULTILINE)
# By hexadecimal digits: any float but a denormal has a bit set above these.
_FRACTION_BITS = {4: 10, 8: 23, 16: 52}
_NO_INSTRUCTION = re.compile(r"$|\w+:|\s+(?:START|END) B|\s.*MsgDesc:")


class _State(Enum):
    OUTSIDE = auto()
    NIR_HEAD = auto()
    NIR_BODY = auto()
    NIR_BETWEEN_FUNCTIONS = auto()
    CODE = auto()


class MesaLog:
    """Takes the stream in pieces of any size, so that a program's own output need not wait."""

    def __init__(self, target: Target | None, is_shared: bool) -> None:
        """`is_shared` is true if others may write in the middle of a dump, so its lines are checked."""
        self.dumps: list[Dump] = []
        """The application's compute shaders. Mesa prints native code only for the width that it chose."""
        self.damaged = 0
        """Listings that were dropped, because other output was mixed into their lines."""
        self._target, self._is_shared = target, is_shared
        self._state = _State.OUTSIDE
        self._partial = ""
        self._lines: list[str] = []
        self._has_ended = False
        self._attempts: list[str] = []

    def feed(self, text: str) -> str:
        """Returns the text that is not part of a dump."""
        *lines, self._partial = (self._partial + text).split("\n")
        others = "".join(map(self._take_line, lines))
        may_start = any(mark in self._partial or mark.startswith(self._partial) for mark in _MARKERS)
        if self._state is _State.OUTSIDE and not may_start:
            others, self._partial = others + self._partial, ""
        return others

    def pause(self) -> str:
        """Call it when the stream is idle. Returns a prompt that waits behind a listing's last line."""
        is_waiting = self._state is _State.CODE and self._has_ended and self._partial[:1].strip()
        return self.finish() if is_waiting else ""

    def finish(self) -> str:
        """Returns a last line that had no newline."""
        self._close()
        rest, self._partial = self._partial, ""
        return rest

    def _take_line(self, line: str) -> str:
        if ("NIR (" in line or "Native code" in line) and (start := _START.search(line)):
            self._close()
            self._state = _State.NIR_HEAD if start[1] else _State.CODE
            self._lines, self._has_ended = [line[start.start() :]], False
            return line[: start.start()]
        if self._is_shared and (refusal := _REFUSED_WIDTH.search(line)):
            return line[: refusal.start()]
        if not self._continues(line):
            # The program may write in the middle of a section, whose end is still to come.
            if self._state not in (_State.NIR_HEAD, _State.NIR_BODY) and not self._is_unfinished_code():
                self._close()
            return line + "\n"
        self._lines.append(line)
        self._has_ended |= "EOT" in line
        if line.startswith("impl "):
            self._state = _State.NIR_BODY
        elif line == "}":
            self._state = _State.NIR_BETWEEN_FUNCTIONS
        return ""

    def _is_unfinished_code(self) -> bool:
        return self._state is _State.CODE and not self._has_ended

    def _close(self) -> None:
        text = "\n".join(self._lines).rstrip() + "\n"
        if text.startswith("NIR (final form)"):
            self._attempts.append(text)
        elif self._state is _State.CODE:
            self._keep(text)
            self._attempts = []
        self._state, self._lines = _State.OUTSIDE, []

    def _keep(self, text: str) -> None:
        name, header = _NAME.match(text), _HEADER.search(text)
        is_internal = any("\ninternal: true\n" in nir for nir in self._attempts)
        if not name or is_internal:
            return
        if not header or (self._is_shared and not _has_length(self._lines, int(header[2]))):
            self.damaged += 1
            return
        width = int(header[1])
        nir = _nir_of_width(self._attempts, width, self._target)
        self.dumps.append(
            Dump(_name(*name.groups()), text, width, intermediates={"final.nir": nir} if nir else {})
        )

    def _continues(self, line: str) -> bool:
        match self._state:
            case _State.NIR_BODY:
                return line[:1] in " \t}"
            case _State.NIR_HEAD:
                return bool(_NIR_HEAD.match(line))
            case _State.NIR_BETWEEN_FUNCTIONS:
                return bool(_NIR_BETWEEN_FUNCTIONS.match(line))
            case _State.CODE:
                return bool(_CODE.match(line)) or (not self._is_shared and self._is_unfinished_code())
        return False


def spec_values(nir: str) -> dict[str, str]:
    """Returns the values by id. Mesa prints no types, so what may be a float stays in hexadecimal."""
    values = {}
    for number, words in _SPEC.findall(nir):
        digits = "".join(word[2:] for word in reversed(words.split()))
        value = int(digits, 16)
        values[number] = f"0x{digits}" if value >> _FRACTION_BITS.get(len(digits), 7) else str(value)
    return values


def _has_length(lines: list[str], reported: int) -> bool:
    """Newer versions leave some `nop`s out of the count in the header."""
    instructions = [line for line in lines[2:] if not _NO_INSTRUCTION.match(line)]
    return sum("nop" not in line for line in instructions) <= reported <= len(instructions)


def _name(label: str, name: str, source_hash: str) -> str:
    """Vulkan shaders seldom have a name, so Mesa's hash stands in."""
    return next(
        (text for text in (name, label) if text not in ("", "(null)", "unnamed")), f"shader-{source_hash}"
    )


def _nir_of_width(attempts: list[str], width: int, target: Target | None) -> str | None:
    """Mesa prints the NIR of each width that it tries. Versions that name no width try narrow ones first."""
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
