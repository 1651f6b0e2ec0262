"""Sets two programs side by side, for the findings that need the contrast as their proof."""

from isatool.analysis.model.facts import Facts
from isatool.analysis.model.other_side import OtherSide
from isatool.isa.model import Access

_MARKEDLY = 1.5


def other_side(ours: Facts, theirs: Facts, same_job: bool) -> OtherSide:
    """Totals are compared only for two emulated launches of the same job."""
    has_more_room = ours.model and theirs.model and theirs.model.threads >= _MARKEDLY * ours.model.threads
    found = OtherSide(
        uses_matrix_units=theirs.uses_matrix_units and not ours.uses_matrix_units,
        resident_threads=theirs.model.threads if theirs.model and has_more_room else None,
        has_wider_messages=_mean_size(theirs) > _MARKEDLY * _mean_size(ours) > 0,
    )
    if not (same_job and ours.profile and theirs.profile):
        return found
    barriers, lines, conflicts, lanes = zip(_totals(ours), _totals(theirs), strict=True)
    return found._replace(
        barriers=barriers[1] / barriers[0] if barriers[0] > _MARKEDLY * barriers[1] else None,
        has_fewer_lines=lines[0] > _MARKEDLY * lines[1],
        has_fewer_conflicts=conflicts[0] > _MARKEDLY * conflicts[1],
        launches_more_threads=lanes[1] > _MARKEDLY * lanes[0],
    )


def _totals(facts: Facts) -> tuple[float, float, float, float]:
    workload, width = facts.workload, facts.program.simd_width or 1
    barriers = sum(
        count
        for count, each in zip(workload.executions, facts.program.instructions, strict=True)
        if each.message and each.message.access is Access.BARRIER
    )
    far = [each for each in workload.traffic.values() if each.space == "global"]
    local = [each for each in workload.traffic.values() if each.space == "local"]
    return (
        barriers * width,
        sum(each.lines - each.fewest_lines for each in far),
        sum(each.passes - each.fewest_passes for each in local),
        workload.threads * width,
    )


def _mean_size(facts: Facts) -> float:
    """Returns the bytes at each address of global memory, or 0 if no traffic is known."""
    far = [each for each in facts.workload.traffic.values() if each.space == "global"]
    addresses = sum(each.bytes / _size(facts, each.instruction) for each in far)
    return sum(each.bytes for each in far) / (addresses or 1)


def _size(facts: Facts, index: int) -> int:
    message = facts.program.instructions[index].message
    return (message and message.bytes_per_address) or 4
