"""Gives a kernel another workgroup size, in its launch and in its declaration."""

import re

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.model import Case, Edit, Launch, Side
from isatool.case.steps import Size, in_3d
from isatool.case.variant import variant_of
from isatool.languages.protocol import cannot_resize, front_end_of
from isatool.results.finding import SideName

_SIZE = re.compile(r"[1-9]\d{0,5}(?:x[1-9]\d{0,5}){0,2}", re.ASCII)


def size_of(text: str) -> Size:
    if not _SIZE.fullmatch(text):
        raise InputError(f"--group-size {text}: write sizes such as 64, 16x4 or 16..256*2.")
    return tuple(map(int, text.split("x")))


def resizing(side: Side, size: Size) -> tuple[Edit, ...]:
    """A kernel that leaves its size to the launch needs no edit, but it needs a launch."""
    variant, front_end = variant_of(side), front_end_of(side.source)
    edits = front_end.resizing(variant, size)
    if edits is None and (front_end.fixes_launch_shape or not side.launches):
        raise cannot_resize(variant)
    return tuple(edits or ())


def resized(case: Case, name: SideName, size: Size) -> Case:
    side = case.sides[name]
    edits = resizing(side, size)

    def launch_of(launch: Launch) -> Launch:
        return replace(launch, edits=edits, group_size=in_3d(size)[: max(len(launch.size), len(size))])

    launches = tuple(launch_of(each) if at == side.listed else each for at, each in enumerate(side.launches))
    sides = {name: replace(side, edits=edits, launches=launches)}
    return replace(case, **sides, on_cpu=case.on_cpu and resized(case.on_cpu, name, size))
