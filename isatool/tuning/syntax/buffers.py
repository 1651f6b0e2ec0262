"""A kernel's buffers as its source declares them, and how it uses each."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from isatool.case.interface import KernelInterface, Parameter
from isatool.tuning.syntax.effects import Mention, Use
from isatool.tuning.syntax.grammar import GLSL, SHADERS, descendants, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.source import Declaration, ParsedFile


@dataclass(frozen=True, eq=False)
class Buffer:
    kernel: Kernel
    parameter: Parameter
    file: ParsedFile
    node: Node
    """A pointer parameter's declaration, or a storage block."""
    names: tuple[Declaration, ...]
    """What code reaches it by: the pointer, the block's instance, or else its members."""

    @property
    def qualifiers(self) -> frozenset[str]:
        return frozenset.intersection(*(each.qualifiers for each in self.names))

    @cached_property
    def uses(self) -> set[Use]:
        """It covers every arm. A name in a macro escapes, and so does a pointer that has no subscript."""
        effects, is_pointer = self.kernel.effects, self.kernel.source.language not in SHADERS
        if any(effects.is_in_macro(each.name) for each in self.names):
            return set(Use)
        return {Use.ESCAPED if is_pointer and not each.subscripts else each.use for each in self.mentions}

    @property
    def mentions(self) -> list[Mention]:
        return [mention for each in self.names for mention in self.kernel.effects.mentions_of(each)]


def buffers_of(kernel: Kernel, interface: KernelInterface) -> list[Buffer]:
    """HLSL's are left out: it has no qualifier for them."""
    wanted = [each for each in interface.parameters if each.kind == "buffer"]
    if kernel.source.language not in SHADERS:
        named = {each.name: each for each in kernel.parameters if _is_plain_pointer(each)}
        found = ((each, named[each.name]) for each in wanted if each.name in named)
        return [Buffer(kernel, each, own.file, own.node, (own,)) for each, own in found]
    by_name = {name: each for each in wanted for name in (each.name, *each.aliases)}
    return [
        Buffer(kernel, by_name[name], file, block, names)
        for file, block in (blocks_of(kernel, "buffer") if kernel.source.language == GLSL else ())
        if (name := text_of(part_of(block, "name"))) in by_name and (names := names_of(kernel, file, block))
    ]


def blocks_of(kernel: Kernel, word: str) -> list[tuple[ParsedFile, Node]]:
    """Returns the interface blocks that have this word before their name."""
    return [
        (file, block)
        for file in kernel.source.files
        for block in descendants(file.root, "struct_specifier")
        if (body := part_of(block, "body"))
        and not block.has_error
        and re.search(rf"\b{word}\b", file.parsed_code[file.lead_of(block) : body.start_byte])
    ]


def names_of(kernel: Kernel, file: ParsedFile, block: Node) -> tuple[Declaration, ...]:
    own = [each for each in kernel.source.declarations if each.file is file]
    instances = tuple(each for each in own if each.type == block)
    return instances or tuple(each for each in own if each.scope.parent == block)


def _is_plain_pointer(parameter: Declaration) -> bool:
    return [each.type for each in parameter.wrappers] == ["pointer_declarator"]
