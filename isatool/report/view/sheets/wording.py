"""Settings, limits and changes in words."""

from collections.abc import Mapping

from isatool.base.wording import counted
from isatool.report.prose.phrases import percent
from isatool.results.finding import Range
from isatool.results.limits import Limits
from isatool.results.row import Row
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, TARGET, TOOLCHAIN

GUESSED = "~"
"""Marks an estimate that rests on a guess, which the sheet's assumptions then state."""
_FAILURES = {"error": "error", "crash": "crash", "timeout": "time-out", "wrong": "wrong result"}


def change(ratios: Range) -> str:
    """Writes ratios as changes, such as `+12% to +40%`."""
    ends = (f"{ratio - 1:+.{1 if abs(ratio - 1) < 0.0995 else 0}%}" for ratio in ratios)
    return " to ".join(dict.fromkeys("0%" if end[1:] == "0.0%" else end for end in ends))


def more_or_less(ratios: Range) -> str:
    """Writes ratios in words, such as `12 to 40% more`."""
    low, high = ratios
    if high <= 1:
        return f"{percent((1 - high, 1 - low))} less"
    return (
        f"{percent((low - 1, high - 1))} more"
        if low >= 1
        else f"{percent((1 - low,) * 2)} less to {percent((high - 1,) * 2)} more"
    )


def axis_label(axis: str, value: str, names: Mapping[str, str]) -> str:
    if axis == SIMD:
        return "SIMD as written" if value == AUTO else f"SIMD{value}"
    if axis == GROUP_SIZE:
        return f"workgroup size {value}"
    return value if axis in (TARGET, TOOLCHAIN) else f"{names.get(axis, axis)}={value}"


def setting_label(setting: Mapping[str, str], names: Mapping[str, str]) -> str:
    """Names the parts of a setting that a user can change, which leaves out the target and the toolchain."""
    own = [item for item in setting.items() if item[0] not in (TARGET, TOOLCHAIN) and item != (SIMD, AUTO)]
    return ", ".join(axis_label(*item, names) for item in own) or "as written"


def describe_spills(row: Row) -> str:
    reported = row.reported
    if reported.spills:
        return counted(reported.spills, "spill")
    return f"{reported.spill_bytes:,} spill bytes" if reported.spill_bytes else "spills"


def describe_build(row: Row) -> str:
    """Says how a kernel was compiled, as in `SIMD16 lifo, 12 spills`."""
    if not row.compiled:
        return describe_status(row)
    width = f"SIMD{row.simd_width}" if row.simd_width else "compiled"
    how = f"{width} {row.reported.scheduler or ''}".rstrip()
    return f"{how}, {describe_spills(row)}" if row.spills else how


def describe_status(row: Row) -> str:
    return _FAILURES.get(row.status, row.status)


def describe_limits(limits: Limits) -> list[str]:
    """Names what would break each limit."""
    return [
        *(f"the {mode} scheduler" for mode in limits.schedulers),
        *("spilling" if each == "spills" else each for each in limits.findings),
        *(f"{name} over {amount}" for name, amount in limits.most.items()),
    ]


def first_lines(message: str | None, most: int = 3) -> str:
    lines = [line for line in (message or "").splitlines() if line.strip()]
    return "\n".join(lines[:most])[:600]
