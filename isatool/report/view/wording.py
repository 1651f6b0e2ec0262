"""Numbers in words, the same in every painter."""

from collections.abc import Sequence

from isatool.base.wording import number
from isatool.results.finding import Range
from isatool.results.program import ProgramResult

UNFAIR = "Unfair. "
"""Starts a note on a difference between the sides that is not the compilers'."""


def span(values: Range, unit: str = "") -> str:
    low, high = map(number, values)
    return f"{low}{unit}" if low == high else f"{low} to {high}{unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    return next((unit for unit in ((1, "s"), (1e-3, "ms"), (1e-6, "us")) if seconds >= unit[0]), (1e-9, "ns"))


def duration(seconds: float) -> str:
    scale, unit = time_unit(seconds)
    return f"{seconds / scale:#.4g}".removesuffix(".") + f" {unit}"


def line_list(lines: Sequence[int], most: int = 6) -> str:
    """Gives `line 247 and 7 more`."""
    if not lines:
        return ""
    most += len(lines) == most + 1  # The last number is shorter than "and 1 more".
    shown = ", ".join(map(str, lines[:most]))
    rest = f" and {len(lines) - most:,} more" if len(lines) > most else ""
    return f"line {shown}{rest}" if 1 in (len(lines), most) else f"lines {shown}{rest}"


def where_the_time_goes(program: ProgramResult) -> str:
    loop = program.estimated.hot_loop
    if loop is None or not loop.is_loop:
        return "excerpt" if program.fragment else "whole program"
    kind = "matching" if loop.matches_other_side else "likely hot" if loop.assumption else "hot"
    return f"{kind} loop at lines {loop.first_line}-{loop.last_line}"
