"""What a sweep varies, and the values that it takes."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, count, islice, product, repeat, takewhile
from math import prod
from operator import mul

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.base.wording import counted
from isatool.case.build_options import as_text
from isatool.case.model import Case, Launch, Side
from isatool.case.steps import Size, in_3d
from isatool.case.variant import Variant, variant_of
from isatool.languages.protocol import cannot_resize, front_end_of
from isatool.results.finding import SideName
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, SPEC, TARGET, TOOLCHAIN

MOST_POINTS = 1024
MOST_UNFILTERED = 100_000
_LIMITS = f"A sweep builds up to {MOST_POINTS:,}, which --where may pick from up to {MOST_UNFILTERED:,}."

Values = str | int | float | Iterable[str | int | float | None]
"""`"4..12"`, `"4..32:4"`, `"16..256*2"`, `"a,b,c"`, one number, or any iterable of those."""
Axes = dict[str, list[str]]
Setting = dict[str, str]

_RANGE = re.compile(r"(-?\d{1,18})\s*\.\.\s*(-?\d{1,18})(?:\s*([:*])\s*(\d{1,18}))?", re.ASCII)
_BROKEN_RANGE = re.compile(r"[-+\d.]*\s*\.\.")
_SIZE = re.compile(r"[1-9]\d{0,5}(?:x[1-9]\d{0,5}){0,2}", re.ASCII)


def values_of(values: Values | None, name: str, *, ranges: bool = True, most: int = MOST_POINTS) -> list[str]:
    if values is None:
        return []
    given = (
        islice(values, most + 1) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    parts = (part for each in given for part in _split(AUTO if each is None else as_text(each, name)))
    expanded = (value for part in parts for value in _expanded(part, name)) if ranges else parts
    found = list(islice(expanded, most + 1))
    if len(found) > most:
        raise InputError(f"{name} has more than {most:,} values. {_LIMITS}")
    if not found:
        raise InputError(f"{name} has no values.")
    return list(dict.fromkeys(found))


def widths_of(values: Values | None) -> list[str]:
    widths = [value.lower().removeprefix("simd") for value in values_of(values, "--simd")]
    for width in widths:
        if not re.fullmatch(rf"{AUTO}|[1-9]\d?\d?", width, re.ASCII):
            raise InputError(
                f"--simd {width}: write widths such as 8,16, and {AUTO} for the compiler's choice."
            )
    return widths


def settings_of(axes: Axes, allows: Callable[[Setting], bool] | None) -> list[Setting]:
    """Returns the combinations of the axes' values, or those of them that a filter allows."""
    points = prod(map(len, axes.values()))
    sizes = " x ".join(f"{len(values):,} of {name}" for name, values in axes.items() if len(values) > 1)
    if points > (MOST_UNFILTERED if allows else MOST_POINTS):
        raise InputError(f"That is {points:,} points ({sizes}). {_LIMITS}")
    every = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    settings = list(islice(filter(allows, every), MOST_POINTS + 1))
    if len(settings) > MOST_POINTS:
        raise InputError(f"--where leaves more than {MOST_POINTS:,} of {points:,} points. {_LIMITS}")
    if not settings:
        raise InputError(f"--where leaves nothing to build, out of {counted(points, 'setting')}.")
    return settings


def defines_in(setting: Mapping[str, str]) -> dict[str, str]:
    own = (GROUP_SIZE, TARGET, TOOLCHAIN, SIMD)
    return {name: value for name, value in setting.items() if name not in own and not name.startswith(SPEC)}


def spec_in(setting: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(SPEC): value for name, value in setting.items() if name.startswith(SPEC)}


def require_used(names: Iterable[str], case: Case, side: Side) -> None:
    """A mistyped define would give a map of one program."""
    words = set(re.findall(r"[A-Za-z_]\w*", variant_of(side).whole_text))
    for name in names:
        if name in (TARGET, TOOLCHAIN, SIMD):
            raise InputError(f"A define called {name} cannot be swept: the name is that of --{name}.")
        if name not in words and name not in case.parameters:
            known = sorted({*case.parameters, *(word for word in words if word.isupper())})
            raise InputError(f"-D {name}: {side.source.name} never uses it. {suggestion(name, known[:40])}")


def _split(text: str) -> list[str]:
    """Splits at the commas outside brackets, since `vec2(1,2)` is one value."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip() or len(parts) == 1]


def _expanded(text: str, name: str) -> Iterable[str]:
    match = _RANGE.fullmatch(text)
    if match is None and not _BROKEN_RANGE.match(text):
        return [text]
    if match:
        first, last, times, step = int(match[1]), int(match[2]), match[3] == "*", int(match[4] or 1)
        if first <= last and step > times and (first > 0 or not times):
            series = accumulate(repeat(step), mul, initial=first) if times else count(first, step)
            return map(str, takewhile(lambda value: value <= last, series))
    raise InputError(
        f"{name}: {text!r} is not an ascending range of whole numbers. Write 4..12, 4..32:4 for steps of 4, "
        "or 16..256*2 for doublings."
    )


def size_of(text: str) -> Size:
    if not _SIZE.fullmatch(text):
        raise InputError(f"--group-size {text}: write sizes such as 64, 16x4 or 16..256*2.")
    return tuple(map(int, text.split("x")))


def resizing(side: Side, size: Size) -> Variant:
    """A kernel that leaves its size to the launch needs no edit, but it needs a launch."""
    variant, front_end = variant_of(side), front_end_of(side.source)
    edited = front_end.resizing(variant, size)
    if edited is None and (front_end.fixes_launch_shape or not side.launches):
        raise cannot_resize(variant)
    return edited or variant


def resized(case: Case, name: SideName, size: Size) -> Case:
    side = case.sides[name]
    edits = resizing(side, size).edits

    def launch_of(launch: Launch) -> Launch:
        return replace(launch, edits=edits, group_size=in_3d(size)[: max(len(launch.size), len(size))])

    launches = tuple(launch_of(each) if at == side.listed else each for at, each in enumerate(side.launches))
    sides = {name: replace(side, edits=edits, launches=launches)}
    return replace(case, **sides, on_cpu=case.on_cpu and resized(case.on_cpu, name, size))
