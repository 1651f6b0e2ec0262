"""The figures of one or two programs, as the rows of a table. A figure that no side knows is left out."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from msgspec.structs import asdict

from isatool.base.wording import UNKNOWN, counted, number
from isatool.report.prose.phrases import percent
from isatool.report.view.model import FigureRow
from isatool.report.view.wording import duration, span
from isatool.results.diff import MARGIN, Gap
from isatool.results.finding import Origin
from isatool.results.metrics import COST, METRICS, Metric
from isatool.results.program import Bound, HotLoop, ProgramResult, Width
from isatool.results.timing import SideTiming

_BOTTLENECKS: dict[Bound, str] = {
    "issue": "instruction issue",
    "send_traffic": "send bandwidth",
    "latency": "latency",
    "memory": "memory bandwidth",
}
_LAUNCH_CYCLES = "the whole launch's cycles, summed over the GPU, for each of the left's work-items."
_WHAT_IFS = {
    "rescheduled": "If rescheduled",
    "block-loads": "With block loads",
    "rescheduled+block-loads": "Rescheduled, block loads",
}


def value_text(metric: Metric, value: Any) -> str:
    if isinstance(value, tuple):
        return span(value)
    if metric.form == "share":
        return f"{value:.1%}"
    return duration(value) if metric.form == "seconds" else number(value)


def timing_figures(sides: Sequence[SideTiming | None]) -> list[FigureRow]:
    return [
        row
        for metric in METRICS.values()
        if metric.origin == "measured"
        for row in _row(metric, [getattr(side, metric.path.rpartition(".")[2], None) for side in sides])
    ]


def program_figures(programs: Sequence[ProgramResult], gap: Gap | None = None) -> list[FigureRow]:
    """The rows are grouped by origin."""
    rows = [row for metric in METRICS.values() for row in _program_row(metric, programs, gap)]
    rows.sort(key=lambda row: get_args(Origin).index(row.origin))
    return [*rows, *_what_if_rows([program.estimated.hot_loop for program in programs])]


def width_figures(sides: Sequence[list[Width]]) -> list[FigureRow]:
    rows = []
    for simd_width in sorted({width.simd_width for widths in sides for width in widths}):
        ratios = [next((w.ratio for w in widths if w.simd_width == simd_width), None) for widths in sides]
        if any(ratios):
            texts = tuple(span(ratio, "x the cycles") if ratio else "-" for ratio in ratios)
            rows.append(FigureRow(f"If built as SIMD{simd_width}", texts, "estimated", key=False))
    return rows


def _row(metric: Metric, values: Sequence[object]) -> Iterator[FigureRow]:
    if any(value is not None for value in values):
        missing = "not reported" if metric.origin == "reported" else UNKNOWN
        texts = (missing if v is None else v if isinstance(v, str) else value_text(metric, v) for v in values)
        yield FigureRow(metric.heading, tuple(texts), metric.origin, metric.brief, metric.definition)


def _program_row(metric: Metric, programs: Sequence[ProgramResult], gap: Gap | None) -> Iterator[FigureRow]:
    values = [_IN_DETAIL.get(metric.key, metric.of)(program) for program in programs]
    if metric is COST and gap and gap.launch_cycles:
        values = [*map(span, gap.launch_cycles)]
        metric = metric._replace(heading="Cycles per work-item", definition=_LAUNCH_CYCLES)
    elif metric is COST and gap:
        costs = gap.left_cycles_per_unit, gap.right_cycles_per_unit
        values = [f"{span(cycles)} per {gap.work_unit}" for cycles in costs]
    elif metric.key == "simd-width" and any(program.fragment for program in programs):
        # An excerpt has no header, so its width is read off its instructions.
        metric = metric._replace(origin="counted")
    elif metric.key == "mix" and not any(
        p.estimated.hot_loop and p.estimated.hot_loop.is_loop for p in programs
    ):
        metric = metric._replace(heading="Instructions by kind")
    elif metric.key == "loads-in-flight":
        metric = metric._replace(brief=len(set(values) - {None}) > 1)
    elif metric.origin == "emulated" and metric.brief:
        # These earn a line on the first screen only by telling the sides apart.
        known = [value for value in map(metric.of, programs) if value is not None]
        metric = metric._replace(brief=max(known, default=0) > MARGIN * min(known, default=0))
    # The row of spills gives these too.
    if metric.key not in ("fills", "spill-bytes"):
        yield from _row(metric, values)


def _scheduler(program: ProgramResult) -> str | None:
    mode, passed_over = program.reported.scheduler, program.reported.schedulers_passed_over
    rank = len(passed_over or ()) + 1
    ordinal = {2: "2nd", 3: "3rd"}.get(rank, f"{rank}th")
    return f"{mode} ({ordinal} choice)" if passed_over else mode


def _spills(program: ProgramResult) -> str | None:
    reported = program.reported
    counts = {"spill": reported.spills, "fill": reported.fills, "byte": reported.spill_bytes}
    if all(amount is None for amount in counts.values()):
        return None
    return ", ".join(counted(amount, noun) for noun, amount in counts.items() if amount) or "none"


def _pressure(program: ProgramResult) -> str | None:
    live, limit = program.estimated.max_live_registers, program.estimated.register_limit
    return None if live is None else f"{live} of {limit}" if limit else str(live)


def _mix(loop: HotLoop) -> str:
    return ", ".join(
        f"{role.replace('_', ' ')} {amount:,}" for role, amount in asdict(loop.mix).items() if amount
    )


def _bottleneck(loop: HotLoop) -> str:
    caveat = "" if loop.binding_holds else " (depends on cache hits)"
    threads = counted(loop.threads, "thread")
    occupancy = threads if loop.knows_workgroup else f"at most {threads} (the workgroup is unknown)"
    return f"{_BOTTLENECKS[loop.binding]}{caveat}, at an occupancy of {occupancy}"


def _of_hot_loop(describe: Callable[[HotLoop], str]) -> Callable[[ProgramResult], str | None]:
    return lambda program: describe(program.estimated.hot_loop) if program.estimated.hot_loop else None


# These figures say more than their value where there is room for a whole program's details.
_IN_DETAIL: dict[str, Callable[[ProgramResult], object]] = {
    "cost": _of_hot_loop(lambda loop: span(loop.cycles_per_lane_range) + " per iteration" * loop.is_loop),
    "scheduler": _scheduler,
    "spills": _spills,
    "registers": _pressure,
    "mix": _of_hot_loop(_mix),
    "bottleneck": _of_hot_loop(_bottleneck),
}


def _what_if_rows(loops: Sequence[HotLoop | None]) -> list[FigureRow]:
    wins = [{what_if.id: what_if.win for what_if in loop.what_if} if loop else {} for loop in loops]
    return [
        FigureRow(
            _WHAT_IFS.get(name, f"If {name}"),
            tuple(f"{percent(side[name])} fewer cycles" if name in side else "-" for side in wins),
            "estimated",
            key=False,
        )
        for name in dict.fromkeys(name for side in wins for name in side)
    ]
