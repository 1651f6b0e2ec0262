"""The figures of one build, as the row that the batch commands keep."""

import hashlib
import zlib

import msgspec
from msgspec.structs import asdict, replace

from isatool.analysis.analyse import Analysis
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.launch import MODEL_REVISION, launch_cost
from isatool.analysis.model.parts import parts_of
from isatool.analysis.model.work import work_done
from isatool.engine.analysis import analyse_listing
from isatool.results.emulation import Emulated
from isatool.results.listing import Build, Listing
from isatool.results.program import ProgramEstimates, ProgramResult
from isatool.results.row import Counts, Estimates, Row


class DetailedRow(msgspec.Struct):
    """A row with its whole program, which is packed so that thousands fit in memory."""

    row: Row
    packed: bytes = b""
    """It is empty if the build failed."""

    @classmethod
    def of(cls, row: Row, analysis: Analysis) -> "DetailedRow":
        return cls(row, zlib.compress(msgspec.msgpack.encode(analysis.result)))

    def program(self) -> ProgramResult:
        return msgspec.msgpack.decode(zlib.decompress(self.packed), type=ProgramResult)


def row_of(name: str, listing: Listing, emulated: Emulated | None = None, costs_only: bool = False) -> Row:
    analysis = analyse_listing(listing, emulated=emulated, costs_only=costs_only)
    return _with_build(row_of_analysis(name, analysis), listing.build)


def detailed_row_of(name: str, listing: Listing, emulated: Emulated | None = None) -> DetailedRow:
    analysis = analyse_listing(listing, emulated=emulated)
    return DetailedRow.of(_with_build(row_of_analysis(name, analysis), listing.build), analysis)


def row_of_analysis(name: str, analysis: Analysis) -> Row:
    result, hot = analysis.result, analysis.hot
    work, done = (
        work_done(analysis, each, in_loop=hot.depth > 0) for each in (hot.indices, analysis.hot_indices)
    )
    estimated = Estimates(
        **{name: getattr(result.estimated, name) for name in ProgramEstimates.__struct_fields__}
    )
    if analysis.cost:
        low, middle, high = (round(cycles, 4) for cycles in analysis.cost.cycles_per_lane)
        estimated.cycles_per_lane = low, middle, high
        estimated.memory_may_bind = analysis.memory_may_bind
        estimated.guesses = result.estimated.hot_loop.guesses if result.estimated.hot_loop else []
        estimated.model = MODEL_REVISION
        estimated.parts = parts_of(analysis) if analysis.whole else None
        estimated.launch = launch_cost(analysis)
        if unit := next(iter(done), None):
            estimated.work_unit = unit
            per_unit = [round(cycles / done[unit], 6) for cycles in (low, middle, high)]
            estimated.cycles_per_unit = min(per_unit), max(per_unit)
    text = "\n".join(each.code for each in analysis.program.instructions)
    return Row(
        source=name,
        status="ok",
        workgroup_lanes=analysis.launch.workgroup_lanes,
        generation=result.generation,
        simd_width=result.simd_width,
        code=hashlib.sha256(text.encode()).hexdigest()[:16],
        reported=result.reported,
        counted=Counts(
            **asdict(result.counted),
            loops=len(result.loops),
            hot_loop=analysis.flow.loops.index(hot) + 1 if hot.depth else None,
            hot_loop_depth=hot.depth,
            work=work,
        ),
        estimated=estimated,
        findings=_finding_ids(analysis),
        emulated=result.emulated and result.emulated.verdict,
    )


def _finding_ids(analysis: Analysis) -> list[str]:
    """Limits and baselines judge the compiler, so they also see the spills that this case never runs."""
    ids = [finding.id for finding in analysis.result.findings]
    return [*ids, "spills"] if "spills" not in ids and Role.SPILL in analysis.roles else ids


def _with_build(row: Row, build: Build) -> Row:
    return replace(
        row,
        target=build.target or build.device,
        toolchain=build.toolchain,
        version=build.version,
        variables=build.variables,
        spec_defaults=build.spec_defaults,
    )
