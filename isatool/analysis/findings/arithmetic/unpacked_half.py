"""Half-precision arithmetic that fills half of a pipe which could take two values in each lane."""

from isatool.analysis.findings.arithmetic.counts import WORTHWHILE, operations, share_of_launch, working
from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.idioms.graph import Graph, result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import HalfForm, UnpackedHalf

_PACKABLE = (Operation.ADD, Operation.MULTIPLY, Operation.MULTIPLY_ADD, Operation.MIN_MAX)
_HALF_BYTES = 2


def unpacked_half(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    machine, graph, width = facts.machine, facts.idioms.graph, facts.program.simd_width or 0
    if not (
        machine and machine.packs_halves and any(result_type(each) == "f16" for each in graph.instructions)
    ):
        return None
    arithmetic = working(facts, graph.doing(*_PACKABLE))
    halves = [index for index in arithmetic if result_type(graph.instructions[index]) == "f16"]
    if not machine.register_regions:
        scalar = [index for index in halves if _takes_one_half(graph, index)]
        return costliest(_halved(facts, scalar, "scalar"), _through_floats(facts, arithmetic))
    # Where registers hold vectors, it is a wider thread that fills the pipe.
    if width * _HALF_BYTES < machine.step_bytes and not (facts.hot_spills or facts.tried_every_width):
        return costliest(_halved(facts, halves, "narrow thread"), _through_floats(facts, arithmetic))
    return _through_floats(facts, arithmetic)


def _takes_one_half(graph: Graph, index: int) -> bool:
    instruction = graph.instructions[index]
    if instruction.width != graph.program.simd_width:
        return False
    registers = [each for each in instruction.sources if each.footprint]
    return bool(registers) and not any(each.paired for each in registers)


def _halved(facts: Facts, shown: list[int], form: HalfForm) -> Cause | None:
    if not shown:
        return None
    evidence = UnpackedHalf(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form=form,
        operations=operations(facts, shown),
    )
    return worthwhile_cause(facts, evidence, shown, Change(kept=dict.fromkeys(shown, 0.5)), WORTHWHILE)


def _through_floats(facts: Facts, arithmetic: list[int]) -> Cause | None:
    """Halves are widened for one operation, whose result is narrowed at once."""
    graph = facts.idioms.graph

    def converts(index: int, source: str, result: str) -> bool:
        instruction = graph.instructions[index]
        types = source_type(instruction), result_type(instruction)
        return graph.operations[index] is Operation.CONVERT and types == (source, result)

    widened = [
        index
        for index in arithmetic
        if (readers := graph.consumers[index])
        and all(converts(each, "f32", "f16") for each in readers)
        and (inputs := graph.inputs(index))
        and all(value and all(converts(each, "f16", "f32") for each in value) for value in inputs)
    ]
    if not widened:
        return None
    served = {*widened, *(each for index in widened for each in graph.consumers[index])}
    conversions = graph.serving_only(served, lambda each: converts(each, "f16", "f32")) - {*widened}
    shown = working(facts, [*widened, *conversions])
    evidence = UnpackedHalf(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form="through floats",
        operations=operations(facts, widened),
    )
    kept = dict.fromkeys(widened, 0.5) | dict.fromkeys(conversions, 0)
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), WORTHWHILE)


RULE = Rule("unpacked-half", unpacked_half, origin="counted")
