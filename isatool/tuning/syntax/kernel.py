"""One entry point of a parsed source, with the functions that it can call."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from isatool.base.registry import language_of
from isatool.case.interface import KernelInterface, SpecConstant
from isatool.case.variant import Variant
from isatool.tuning.syntax.effects import Effects
from isatool.tuning.syntax.grammar import descendants
from isatool.tuning.syntax.preprocessor import Arm
from isatool.tuning.syntax.source import Declaration, Function, ParsedFile, ParsedSource


class Kernel:
    def __init__(self, source: ParsedSource, entry: Function, interface: KernelInterface) -> None:
        self.source, self.entry = source, entry
        self.effects = Effects(source)
        self.constants = {each.name: int(each.value) for each in _integer_constants(interface) if each.name}
        """The values that specialisation gives to names in this build."""
        for axis, extent in zip("xyz", interface.workgroup_size or (), strict=False):
            self.constants[f"gl_WorkGroupSize.{axis}"] = extent

    @cached_property
    def words(self) -> set[str]:
        """Returns every word of the code that this build may run."""
        return self.effects.reachable_words(self.entry.name, Arm.POSSIBLE)

    @cached_property
    def functions(self) -> list[Function]:
        return [each for each in self.source.functions if each.name in self.words]

    @property
    def parameters(self) -> list[Declaration]:
        return self.source.parameters(self.entry)

    @property
    def is_called(self) -> bool:
        """OpenCL lets one kernel call another, and a prototype must keep to its definition."""
        call = re.compile(rf"\b{re.escape(self.entry.name)}\s*\(")
        return sum(len(call.findall(file.code)) for file in self.source.files) > 1

    @cached_property
    def head(self) -> tuple[int, int]:
        """Returns the range of the entry point's attributes, name and parameters."""
        return self.entry.file.start_of(self.entry.node), self.entry.body.start_byte

    def in_head(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).search(self.entry.file.parsed_code, *self.head)

    @cached_property
    def head_words(self) -> set[str]:
        """Those behind its macros are among them."""
        head = self.entry.file.parsed_code[slice(*self.head)]
        return {*re.findall(r"\w+", head), *self.effects.macro_words(head)}

    def nodes(self, *types: str) -> Iterator[tuple[ParsedFile, Node]]:
        for function in self.functions:
            yield from ((function.file, node) for node in descendants(function.body, *types))

    def place(self, file: ParsedFile, offset: int) -> str:
        line = f"line {file.file.line_of(offset)}"
        return line if file is self.source.files[0] else f"{line} of {file.file.path.name}"

    def unused_name(self, wanted: str) -> str:
        codes = " ".join([*(file.code for file in self.source.files), *self.source.preprocessor.macros])
        while wanted in codes:
            wanted += "0"
        return wanted


def _integer_constants(interface: KernelInterface) -> Iterator[SpecConstant]:
    return (each for each in interface.spec_constants if not each.dtype.startswith("float"))


def kernel_of(variant: Variant, interface: KernelInterface) -> Kernel | None:
    """Returns None for a binary module, and where a macro hides the entry point."""
    if not language_of(variant.path).is_text:
        return None
    source = ParsedSource(variant)
    name = interface.function_name
    entries = [each for each in source.functions if each.name == name]
    return Kernel(source, entries[0], interface) if len(entries) == 1 else None
