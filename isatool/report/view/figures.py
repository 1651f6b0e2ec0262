"""The table of key figures. Each row has one origin, and a row that no side knows is left out."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from isatool.base.wording import UNKNOWN, counted, number
from isatool.report.view.model import FigureRow
from isatool.report.view.wording import duration, share, span
from isatool.results.comparison import Width
from isatool.results.diff import Gap
from isatool.results.finding import Origin
from isatool.results.program import HotLoop, ProgramResult
from isatool.results.timing import Timing

T = TypeVar("T")


def _row(
    label: str, origin: Origin, items: Sequence[T | None], read: Callable[[T], object], key: bool = True
) -> list[FigureRow]:
    values = [None if item is None else read(item) for item in items]
    if all(value is None for value in values):
        return []
    missing = "not reported" if origin == "reported" else UNKNOWN
    texts = tuple(number(v) if isinstance(v, int | float) else str(v or missing) for v in values)
    return [FigureRow(label, texts, origin, key)]


def timing_figures(timing: Timing) -> list[FigureRow]:
    sides = [timing.left, timing.right]
    return [
        *_row("Kernel time", "measured", sides, lambda side: duration(side.seconds)),
        *_row("GFLOP/s", "measured", sides, lambda side: side.gflops, key=False),
        *_row("GB/s of traffic", "measured", sides, lambda side: side.gbytes_per_second, key=False),
    ]


def program_figures(programs: Sequence[ProgramResult], gap: Gap | None = None) -> list[FigureRow]:
    loops = [program.estimated.hot_loop for program in programs]
    in_flight_differs = len({loop.loads_in_flight for loop in loops if loop}) > 1
    has_loop = any(loop.is_loop for loop in loops if loop)
    has_excerpt = any(program.fragment for program in programs)
    return [
        *_row(
            "SIMD width",
            "counted" if has_excerpt else "reported",
            programs,
            lambda program: program.simd_width,
        ),
        *_row("Scheduler", "reported", programs, _scheduler),
        *_row("Spills", "reported", programs, _spills),
        *_row("Bank conflicts", "reported", programs, lambda p: p.reported.bank_conflicts, key=False),
        *_row("Static cycles", "reported", programs, lambda program: program.reported.cycles, key=False),
        *_row("Instructions", "counted", programs, lambda program: program.counted.instructions),
        *_row("Sends, mads", "counted", programs, lambda p: f"{p.counted.sends:,} and {p.counted.mads:,}"),
        *_row("Hot loop" if has_loop else "Whole program", "counted", loops, _mix, key=False),
        *_row("Loads in flight", "counted", loops, lambda loop: loop.loads_in_flight, key=in_flight_differs),
        *_row("Live registers", "estimated", programs, _pressure),
        *(
            _gap_row(gap)
            or _row("Lane cycles / pass", "estimated", loops, lambda loop: span(loop.cycles_per_lane_range))
        ),
        *_row("Bound by", "estimated", loops, _binding, key=False),
        *_what_if_rows(loops),
    ]


def width_figures(sides: Sequence[list[Width]]) -> list[FigureRow]:
    rows = []
    for simd_width in sorted({width.simd_width for widths in sides for width in widths}):
        ratios = [next((w.ratio for w in widths if w.simd_width == simd_width), None) for widths in sides]
        if any(ratios):
            texts = tuple(span(ratio, "x the cost") if ratio else "-" for ratio in ratios)
            rows.append(FigureRow(f"If SIMD{simd_width}", texts, "estimated", key=False))
    return rows


def _scheduler(program: ProgramResult) -> str | None:
    mode, passed_over = program.reported.scheduler, program.reported.schedulers_passed_over
    return f"{mode} (passed over {', '.join(passed_over)})" if passed_over else mode


def _spills(program: ProgramResult) -> str | None:
    reported = program.reported
    counts = {"spill": reported.spills, "fill": reported.fills, "byte": reported.spill_bytes}
    if all(amount is None for amount in counts.values()):
        return None
    return ", ".join(counted(amount, noun) for noun, amount in counts.items() if amount) or "none"


def _mix(loop: HotLoop) -> str:
    parts = {
        "mad": loop.mix.mads,
        "matrix op": loop.mix.matrix_ops,
        "other arithmetic": loop.mix.other_arithmetic,
        "address": loop.mix.address_arithmetic,
        "move": loop.mix.moves,
        "send": loop.mix.sends,
        "spill": loop.mix.spills,
        "spill setup": loop.mix.spill_setup,
        "wait": loop.mix.waits,
        "control": loop.mix.control,
    }
    return ", ".join(f"{amount:,} {role}" for role, amount in parts.items() if amount)


def _pressure(program: ProgramResult) -> str | None:
    live, limit = program.estimated.max_live_registers, program.estimated.register_limit
    return None if live is None else f"{live} of {limit}" if limit else str(live)


def _gap_row(gap: Gap | None) -> list[FigureRow]:
    if gap is None:
        return []
    costs = (span(gap.left_cycles_per_unit), span(gap.right_cycles_per_unit))
    return [FigureRow(f"Lane cycles / {gap.work_unit}", costs, "estimated")]


def _binding(loop: HotLoop) -> str:
    caveat = "" if loop.binding_holds else " (depends on the caches)"
    assumed = "" if loop.knows_workgroup else " if workgroups and local memory set no limit"
    return f"{loop.binding.replace('_', ' ')}{caveat}, with {loop.threads} threads{assumed}"


def _what_if_rows(loops: Sequence[HotLoop | None]) -> list[FigureRow]:
    wins = [{what_if.id: what_if.win for what_if in loop.what_if} if loop else {} for loop in loops]
    return [
        FigureRow(
            f"If {name.replace('-', ' ').replace('+', ' + ')}",
            tuple(f"saves {share(side[name])}" if name in side else "-" for side in wins),
            "estimated",
            key=False,
        )
        for name in dict.fromkeys(name for side in wins for name in side)
    ]
