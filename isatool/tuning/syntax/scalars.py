"""A kernel's integer arguments in its source: where each is read, and which of them size the work."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from isatool.tuning.syntax.grammar import SHADERS, ancestors, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.source import Declaration, ParsedFile


class Scalar(NamedTuple):
    declaration: Declaration
    reads: list[tuple[ParsedFile, Node]]
    """Those inside macros are missing."""

    @property
    def bounds_loop(self) -> bool:
        return any(_is_in(node, "for_statement", "condition") for _, node in self.reads)

    @property
    def divides(self) -> bool:
        return any(
            part_of(parent, "right") == node
            and text_of(part_of(parent, "operator")) in ("/", "%", "/=", "%=")
            for _, node in self.reads
            for parent in [node.parent]
        )


def scalar_named(kernel: Kernel, name: str) -> Scalar | None:
    """In a shader, it is a member of the push constants or of a uniform block."""
    if kernel.source.language in SHADERS:
        found = [
            each
            for each in kernel.source.named(name)
            if each.is_member and {"uniform", "cbuffer"} & each.qualifiers
        ]
    else:
        found = [each for each in kernel.parameters if each.name == name]
    return (
        Scalar(found[0], list(_reads(kernel, found[0])))
        if len(found) == 1 and not found[0].wrappers
        else None
    )


def _reads(kernel: Kernel, variable: Declaration) -> Iterator[tuple[ParsedFile, Node]]:
    for file, node in kernel.nodes("identifier", "field_identifier"):
        if text_of(node) != variable.name or not node.parent:
            continue
        if (
            node.type == "identifier"
            and kernel.source.resolve(variable.name, file, node.start_byte) is variable
        ):
            yield file, node
        elif node.type == "field_identifier":
            instance = kernel.source.resolve(text_of(part_of(node.parent, "argument")), file, node.start_byte)
            if instance and instance.file is variable.file and instance.type == variable.scope.parent:
                yield file, node.parent


def _is_in(node: Node, statement: str, part: str) -> bool:
    return any(
        each.parent and each.parent.type == statement and part_of(each.parent, part) == each
        for each in (node, *ancestors(node))
    )
