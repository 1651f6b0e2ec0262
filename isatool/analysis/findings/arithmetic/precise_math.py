"""A long sequence for a function that has a fast instruction."""

from isatool.analysis.findings.arithmetic.counts import (
    WORTHWHILE,
    by_weight,
    executed,
    operations,
    share_of_launch,
    shrunk,
    working,
)
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.idioms.math_functions import MathFunction
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Kind
from isatool.results.evidence.arithmetic import PreciseMath

_AS_PLAIN_ARITHMETIC = 4
"""What the fast instruction is taken to cost, where the sequence has none to keep."""


def precise_math(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    functions = [each for each in facts.idioms.math_functions if executed(facts, each.results)]
    if not functions:
        return None
    shown = working(facts, {index for each in functions for index in each.instructions})
    evidence = PreciseMath(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        functions=by_weight(facts, ((each.name, each.instructions) for each in functions)),
        evaluations=operations(facts, facts.ran(index for each in functions for index in each.results)),
    )
    kept = {index: share for each in functions for index, share in _fast_form(facts, each).items()}
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), WORTHWHILE)


def _fast_form(facts: Facts, function: MathFunction) -> dict[int, float]:
    """Leaves the hardware's own instruction, and one multiplication for each result."""
    instructions, results = facts.program.instructions, executed(facts, function.results)
    fast = [each for each in working(facts, function.instructions) if instructions[each].kind is Kind.MATH]
    rest = function.instructions - set(fast[:1])
    return shrunk(facts, rest, results * (1 if fast else 1 + _AS_PLAIN_ARITHMETIC))


RULE = Rule("precise-math", precise_math, origin="counted")
