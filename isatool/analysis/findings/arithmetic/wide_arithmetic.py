"""64-bit floats or integers, emulated or slow."""

from isatool.analysis.findings.arithmetic.counts import WORTHWHILE, executed, share_of_launch, working
from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timing import FREE
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import WideArithmetic

_OF_A_PRODUCT = 0.25
_OF_OTHER_STEPS = 0.5
"""What is left of them with 32 bits."""


def wide_arithmetic(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    return costliest(_doubles(facts), _integers(facts)) if facts.model else None


def _doubles(facts: Facts) -> Cause | None:
    if not (facts.model and (shown := working(facts, facts.idioms.doubles))):
        return None
    instructions, graph = facts.program.instructions, facts.idioms.graph
    conversions = [
        index
        for index in shown
        if graph.operations[index] is Operation.CONVERT
        and {result_type(instructions[index]), source_type(instructions[index])} == {"f32", "f64"}
    ]
    timings = {index: facts.model.table.as_float(index, facts.model.machine) for index in shown}
    evidence = WideArithmetic(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form="doubles",
        conversions=len(conversions),
    )
    change = Change(timings=timings | dict.fromkeys(conversions, FREE))
    return worthwhile_cause(facts, evidence, shown, change, WORTHWHILE)


def _integers(facts: Facts) -> Cause | None:
    products, others = facts.idioms.wide_integers
    if not (shown := working(facts, products | others)):
        return None
    indexing = (each for each in shown if facts.roles[each] in (Role.ADDRESS, Role.CONTROL))
    evidence = WideArithmetic(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form="indices" if 2 * executed(facts, indexing) > executed(facts, shown) else "integers",
    )
    kept = dict.fromkeys(products, _OF_A_PRODUCT) | dict.fromkeys(others, _OF_OTHER_STEPS)
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), WORTHWHILE)


RULE = Rule("wide-arithmetic", wide_arithmetic, origin="counted")
