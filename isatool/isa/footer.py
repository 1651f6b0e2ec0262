"""The comment with which `dump` ends a listing. It has what the build knew and the compiler left out.

`// isatool: generation gen12, workgroup 16x1x1, local memory 2048 bytes, GPU tgl`
"""

from typing import NamedTuple

from isatool.isa.dialects import DIALECTS
from isatool.isa.machines import MACHINES
from isatool.isa.patterns import pattern
from isatool.results.program import KnownLaunch

_MARK, _UNKNOWN = "isatool: generation ", "unknown"
_SIZE = r"([1-9]\d{0,8})"
_FOOTER = pattern(
    rf"(?://|;) {_MARK}([\w-]+), workgroup (?:{_SIZE}x{_SIZE}x{_SIZE}|{_UNKNOWN}),"
    rf" local memory (?:(\d{{1,12}}) bytes|{_UNKNOWN})(?:, GPU (.{{0,99}}\S))?\s*$"
)


class Footer(NamedTuple):
    generation: str | None
    launch: KnownLaunch


def with_footer(text: str, footer: Footer) -> str:
    """Appends the comment. Text that holds no instruction is returned as it is."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    dialect = next((each for line in lines for each in DIALECTS if each.instruction.match(line)), None)
    if dialect is None:
        return text
    size, local_bytes = footer.launch.workgroup_size, footer.launch.local_memory_bytes
    workgroup = "x".join(map(str, size)) if size else _UNKNOWN
    memory = _UNKNOWN if local_bytes is None else f"{local_bytes} bytes"
    comment = f"{_MARK}{footer.generation or _UNKNOWN}, workgroup {workgroup}, local memory {memory}"
    gpu = f", GPU {footer.launch.gpu}" if footer.launch.gpu else ""
    return text.removesuffix("\n") + f"\n{dialect.comment_mark} {comment}{gpu}\n"


def take_footers(lines: list[str]) -> dict[int, Footer]:
    """Returns the footers by line number, and blanks their lines so that no dialect meets them."""
    footers = {}
    for number, line in enumerate(lines, 1):
        if _MARK in line and (found := _FOOTER.search(line)):
            generation, x, y, z, local_bytes, gpu = found.groups()
            launch = KnownLaunch(
                workgroup_size=(int(x), int(y), int(z)) if x else None,
                local_memory_bytes=int(local_bytes) if local_bytes else None,
                gpu=gpu,
            )
            footers[number] = Footer(generation if generation in MACHINES else None, launch)
            lines[number - 1] = line[: found.start()]
    return footers
