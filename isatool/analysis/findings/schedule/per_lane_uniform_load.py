"""Per-lane loads whose lanes all read one address."""

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.flow.loads import grouped
from isatool.analysis.model.bounds import spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs, block_registers
from isatool.analysis.model.workload import Change
from isatool.results.evidence.schedule import PerLaneUniformLoad

_WORTHWHILE = (0.01, 0.01)


def per_lane_uniform_load(facts: Facts, what_ifs: WhatIfs | None) -> Cause | None:
    needed = {load: registers for load in facts.hot_loads if (registers := block_registers(facts, load))}
    blocks = what_ifs and what_ifs.block_loads
    without = blocks.cycles_per_lane if blocks else None
    if not needed or is_negligible(facts, without, _WORTHWHILE):
        return None
    evidence = PerLaneUniformLoad(
        loads=grouped(needed),
        proven_by_data_flow=sum(load.index in facts.uniform for load in needed),
        block_registers=sum(needed.values()),
        win=spread(blocks.win) if blocks else None,
        win_with_rescheduling=spread(what_ifs.both.win) if what_ifs and what_ifs.both else None,
    )
    change = Change(timings=what_ifs.as_blocks) if what_ifs else None
    return cause(facts, evidence, [load.index for load in needed], change)


RULE = Rule("per-lane-uniform-load", per_lane_uniform_load, origin="counted")
