"""The ratio of two launches whose instructions were counted in emulation. It assumes no trip count."""

from math import isclose

from isatool.analysis.diff.ratio import Ratio
from isatool.analysis.diff.trip_counts import CLOSE
from isatool.analysis.model.bounds import quotients, with_memory
from isatool.analysis.model.work import ATOMIC, FLOP, LOADED, MATRIX, STORED, TEXEL
from isatool.results.part import LaunchCost
from isatool.results.reason import Reason

_DATA = (LOADED, TEXEL, STORED, ATOMIC)


def launch_ratio(left: LaunchCost, right: LaunchCost, *, same_job: bool) -> Ratio | Reason:
    """`same_job` says that both launches do all of one case. If not, their counts must show equal work."""
    if not all((*left.cycles, *right.cycles)):
        return Reason("takes-no-time")
    size = 1 if same_job else _relative_size(left, right)
    scale = size or 1
    ours, theirs = left.cycles, tuple(each / scale for each in right.cycles)
    memory = [left.memory, right.memory / scale]
    return Ratio(
        ends=quotients(with_memory(ours, memory[0]), with_memory(theirs, memory[1])),
        core=quotients(ours, theirs),
        cycles=(tuple(each / left.lanes for each in ours), tuple(each / left.lanes for each in theirs)),
        equal_work=size is not None,
        same_loads=_alike(left, right, scale, LOADED, TEXEL) or isclose(*memory, rel_tol=CLOSE),
        worst=(1, Reason("few-iterations")),
        differences=[],
        savings=[],
        assumptions=[],
        emulated_tile=left.lanes * scale / right.lanes,
    )


def _relative_size(left: LaunchCost, right: LaunchCost) -> float | None:
    """Returns how many times the left's problem the right's is, or None if their work is out of proportion.

    Another tile changes the loads and keeps the arithmetic. A compiler may do the reverse.
    """
    stored = left.work.get(STORED), right.work.get(STORED)
    for size in (1, stored[1] / stored[0]) if stored[0] and stored[1] else (1,):
        computes = FLOP in left.work or MATRIX in left.work
        if _alike(left, right, size, *_DATA) or (
            computes and _alike(left, right, size, FLOP, MATRIX, STORED)
        ):
            return size
    return None


def _alike(left: LaunchCost, right: LaunchCost, size: float, *units: str) -> bool:
    return all(
        isclose(left.work.get(unit, 0) * size, right.work.get(unit, 0), rel_tol=CLOSE) for unit in units
    )
