"""Gives a kernel another workgroup size, by changing the declaration in a copy of its source."""

import re
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.model import Case, Launch, Side
from isatool.case.variant import read_source
from isatool.results.finding import SideName

_SIZE = re.compile(r"[1-9]\d{0,5}(?:x[1-9]\d{0,5}){0,2}", re.ASCII)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_DECLARATIONS = {
    "vulkan": re.compile(r"\blayout\s*\(\s*local_size_[^;]*?\)(?=\s*in\s*;)"),
    "opencl": re.compile(r"\breqd_work_group_size\s*\((?:[^()]|\([^()]*\))*\)"),
}


def size_of(text: str) -> tuple[int, ...]:
    if not _SIZE.fullmatch(text):
        raise InputError(f"--group-size {text}: write sizes such as 64, 16x4 or 16..256*2.")
    return tuple(map(int, text.split("x")))


def resized_text(side: Side, size: tuple[int, ...]) -> str | None:
    """None for an OpenCL kernel that leaves its size to the launch."""
    source, name = read_source(side.source, side.options), side.source.name
    if source.is_spirv:
        raise InputError(f"--group-size cannot change {name}. Sweep its size's constant with --spec.")
    text = source.text
    code = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    found = list(_DECLARATIONS[side.api].finditer(code))
    if not found and side.api == "opencl" and side.launches:
        return None
    if len(found) != 1 or "_id" in found[0][0]:
        raise InputError(
            f"--group-size needs {name} to declare one size, once, and not by a specialisation constant. "
            "Sweep the define or the constant that sets it, with -D or --spec."
        )
    if side.api == "opencl":
        declaration = f"reqd_work_group_size({', '.join(map(str, (*size, 1, 1)[:3]))})"
    else:
        parts = (f"local_size_{axis} = {extent}" for axis, extent in zip("xyz", size, strict=False))
        declaration = f"layout({', '.join(parts)})"
    # The lines after it keep their numbers, for the compiler's messages.
    return text[: found[0].start()] + declaration + "\n" * found[0][0].count("\n") + text[found[0].end() :]


def resized(case: Case, name: SideName, size: tuple[int, ...], scratch: Path) -> Case:
    side = case.sides[name]
    copy = side.source
    if (text := resized_text(side, size)) is not None:
        copy = scratch / "x".join(map(str, size)) / side.source.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_text(text, "utf-8")
    options = replace(side.options, include_dirs=(side.source.parent, *side.options.include_dirs))

    def launch_of(launch: Launch) -> Launch:
        group_size = (*size, 1, 1)[: max(len(launch.size), len(size))]
        return replace(launch, source=copy, options=options, group_size=group_size)

    launches = tuple(launch_of(each) if at == side.listed else each for at, each in enumerate(side.launches))
    sides = {name: replace(side, source=copy, options=options, launches=launches)}
    return replace(case, **sides, on_cpu=case.on_cpu and resized(case.on_cpu, name, size, scratch))
