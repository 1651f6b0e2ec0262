"""Finds launch sizes that a setting does not divide evenly.

A case runs on a CPU with smaller sizes, which a tile may divide although it does not divide the real ones.
The run then passes, while the real launch leaves rows out.
"""

import ast
from collections.abc import Mapping
from typing import Any

from isatool.case.document import SideTable, as_list, read_table
from isatool.case.expression import Interpreter
from isatool.case.model import Case, Number
from isatool.case.side import launch_tables
from isatool.results.finding import SideName


class _Watcher(Interpreter):
    def __init__(self, names: Mapping[str, Number]) -> None:
        super().__init__(names)
        self.uneven: dict[str, str] = {}

    def visit(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp(ast.BinOp(op=ast.Add() | ast.Sub()), ast.FloorDiv()):
                pass  # `(N + ROWS - 1) // ROWS` rounds up on purpose.
            case ast.BinOp(left, ast.FloorDiv(), right):
                dividend, divisor = self.value_of(left), self.value_of(right)
                if dividend % divisor:
                    self.uneven[ast.unparse(node)] = f"{dividend} // {divisor}"
                return dividend // divisor
        return super().visit(node)


def remainders(case: Case, name: SideName) -> dict[str, str]:
    """Each division in the side's launch sizes that leaves a remainder, with its numbers."""
    document, side = case.document, case.sides[name]
    own = read_table(getattr(document, name), SideTable, name)
    tables = (table for _, table in launch_tables(name, own, document))
    sizes = [size for table in tables for size in as_list(table.items or table.groups or [])]
    declared = document.parameters | own.parameters
    watcher, seen = _Watcher(side.parameters), set(case.overrides.defines)
    for text in sizes:
        if isinstance(text, str):
            watcher.evaluate(text, "launch")
            tree = ast.parse(" ".join(text.split()), mode="eval")
            names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - seen
            sizes += [declared[each] for each in sorted(names & declared.keys())]
            seen |= names
    return watcher.uneven
