"""Per-lane loads whose lanes all read one address."""

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs, block_registers
from isatool.analysis.wording import describe_loads, percent, sentence
from isatool.base.wording import counted

_WORTHWHILE = (0.01, 0.01)


def per_lane_uniform_load(facts: Facts, what_ifs: WhatIfs | None) -> Cause | None:
    needed = {load: registers for load in facts.hot_loads if (registers := block_registers(facts, load))}
    blocks = what_ifs and what_ifs.block_loads
    without = blocks.cycles_per_lane if blocks else None
    if not needed or is_negligible(facts, without, _WORTHWHILE):
        return None
    loads = list(needed)
    by_data_flow = sum(load.index in facts.uniform for load in loads)
    proof = {len(loads): "data flow", 0: "the other side"}.get(by_data_flow, "data flow or the other side")
    verb = "has" if len(loads) == 1 else "have"
    message = sentence(f"{describe_loads(loads)} {verb} the same address in every lane, as {proof} proves")
    message += (
        f" Read as blocks, the same data would fill {counted(sum(needed.values()), 'register')}"
        f" in place of {sum(load.registers for load in loads):,}."
    )
    if what_ifs and blocks and what_ifs.both:
        message += (
            f" That would win an estimated {percent(blocks.win)} of {facts.hot_name}'s time, and"
            f" {percent(what_ifs.both.win)} with rescheduling too."
        )
    return cause(
        facts,
        RULE,
        title="Uniform data is loaded once for each lane",
        evidence=[load.index for load in loads],
        message=message,
        advice="The compiler can use a block load and broadcast operands, and another version may. In the "
        "source, have each lane load a different element and share it with a subgroup broadcast.",
        cycles_without=without,
    )


RULE = Rule(
    "per-lane-uniform-load",
    per_lane_uniform_load,
    origin="counted",
    expected="Data that all lanes share is loaded once, as a block, and read by broadcast.",
)
