"""The sequences by which compilers do what the hardware has no one instruction for, found by data flow."""

from dataclasses import dataclass
from functools import cached_property

from isatool.analysis.idioms.divisions import Division, divisions
from isatool.analysis.idioms.graph import Graph, result_type, source_type
from isatool.analysis.idioms.guards import Guard, guards
from isatool.analysis.idioms.math_functions import MathFunction, math_functions
from isatool.analysis.idioms.wide_integers import WideIntegers, wide_integers
from isatool.isa.operations import Operation


@dataclass(frozen=True)
class Idioms:
    """An instruction belongs to one idiom at most: the first of these, in this order, that takes it."""

    graph: Graph

    @cached_property
    def divisions(self) -> list[Division]:
        return divisions(self.graph)

    @cached_property
    def dividing(self) -> set[int]:
        return {index for each in self.divisions for index in each.instructions}

    @cached_property
    def math_functions(self) -> list[MathFunction]:
        return math_functions(self.graph, self.dividing)

    @cached_property
    def library_code(self) -> set[int]:
        """What stands for one operator or function of the source, and so cannot be edited in parts."""
        return self.dividing.union(*(each.instructions for each in self.math_functions))

    @cached_property
    def doubles(self) -> set[int]:
        """Arithmetic on doubles, with the conversions to and from them."""
        graph = self.graph
        found = {
            index
            for index, each in enumerate(graph.instructions)
            if "f64" in (result_type(each), source_type(each))
            and graph.operations[index] is not Operation.COPY
        }
        return found - self.library_code

    @cached_property
    def wide_integers(self) -> WideIntegers:
        return wide_integers(self.graph, self.library_code)

    @cached_property
    def guards(self) -> list[Guard]:
        return guards(self.graph, self.library_code.union(*self.wide_integers))

    @cached_property
    def taken(self) -> set[int]:
        return self.library_code.union(
            self.doubles, *self.wide_integers, *(each.instructions for each in self.guards)
        )
