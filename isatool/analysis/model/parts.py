"""Costs a whole program, loop by loop."""

import zlib

from isatool.analysis.flow.counters import NO_COUNTER, LoopBound, loop_bound
from isatool.analysis.flow.heat import trip_counts
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.work import work_done
from isatool.results.part import Part


def parts_of(facts: Facts) -> list[Part] | None:
    """Costs the code as it is listed, whatever a profile says, so that any two builds can be compared.

    Returns None if the hot loop has no cost. Lines elsewhere that are not understood are left out.
    """
    if facts.cost is None:
        return None
    facts = facts.listed or facts
    trips = trip_counts(facts.dependences, facts.flow, facts.roles, facts.counters)
    assert facts.launch_model is not None
    parts, cycles = [], facts.launch_model.pass_cycles()
    for region, indices in facts.flow.own_indices.items():
        passes, known = trips.get(region, (1, "counted"))
        bound = LoopBound() if known == "counted" else loop_bound(facts.dependences, region, indices)
        low, middle, high = (round(each, 4) for each in cycles[region])
        parts.append(
            Part(
                depth=region.depth,
                passes=passes,
                trips=known,
                step=facts.counters.get(region, NO_COUNTER).step,
                stride=bound.stride,
                bound=bound.operations,
                bound_inputs=bound.inputs,
                resumes=bound.resumes,
                immediates=immediates_checksum(facts, indices),
                work=work_done(facts, indices, in_loop=region.depth > 0),
                cycles_per_lane=(low, middle, high),
                memory=round(facts.memory_cycles(indices), 4),
                lines=facts.line_span(region),
            )
        )
    return parts


def immediates_checksum(facts: Facts, indices: list[int]) -> int:
    body = map(facts.program.instructions.__getitem__, indices)
    immediates = {source.immediate or "" for each in body for source in each.sources}
    return zlib.crc32(" ".join(sorted(immediates)).encode())
