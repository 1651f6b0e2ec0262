"""A product that is rounded and then added, in two instructions where one would do."""

from isatool.analysis.findings.arithmetic.counts import WORTHWHILE, operations, share_of_launch, working
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.idioms.graph import Graph, is_float, result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import UnfusedMad


def unfused_mad(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    graph = facts.idioms.graph
    products: list[int] = []
    sums: set[int] = set()
    for index in working(facts, graph.doing(Operation.MULTIPLY)):
        readers = graph.consumers[index]
        if readers and sums.isdisjoint(readers) and all(_could_fuse(facts, index, each) for each in readers):
            products.append(index)
            sums.update(readers)
    # Where the compiler fuses other products, a polynomial that it leaves is a built-in function's.
    if any(is_float(result_type(graph.instructions[each])) for each in graph.doing(Operation.MULTIPLY_ADD)):
        products = [each for each in products if not _adds_a_coefficient(graph, each)]
    if not products:
        return None
    shown = working(facts, [*products, *(each for index in products for each in graph.consumers[index])])
    evidence = UnfusedMad(
        instructions=len(shown), share=share_of_launch(facts, shown), pairs=operations(facts, products)
    )
    return worthwhile_cause(facts, evidence, shown, Change(kept=dict.fromkeys(products, 0)), WORTHWHILE)


def _adds_a_coefficient(graph: Graph, product: int) -> bool:
    return all(
        any(graph.constant(reader, each) for each in graph.instructions[reader].sources)
        for reader in graph.consumers[product]
    )


def _could_fuse(facts: Facts, product: int, reader: int) -> bool:
    graph, executions = facts.idioms.graph, facts.workload.executions
    multiply, add = graph.instructions[product], graph.instructions[reader]
    terms = [each for each in add.sources if product in graph.value(reader, each)]
    return (
        graph.operations[reader] is Operation.ADD
        and is_float(result_type(multiply))
        and source_type(multiply) == result_type(multiply) == result_type(add)
        and not (multiply.condition or multiply.predicated)
        and (multiply.width == 1) == (add.width == 1)
        and len(terms) == 1
        and terms[0].modifier in ("", "-")
        and all(graph.operations[each] is Operation.MULTIPLY for each in graph.value(reader, terms[0]))
        and product in facts.dependences.producers[reader]
        and executions[product] == executions[reader]
        and facts.idioms.library_code.isdisjoint((product, reader))
    )


RULE = Rule("unfused-mad", unfused_mad, origin="counted")
