"""A module's storage buffers, and how it uses each."""

from collections.abc import Collection
from typing import NamedTuple

from isatool.case.interface import KernelInterface, Parameter
from isatool.languages.spirv.layout import pointee
from isatool.languages.spirv.module import Decoration, Op
from isatool.languages.spirv.rewriter import Rewriter
from isatool.tuning.spirv.code import Code
from isatool.tuning.syntax.effects import Use

_USES: dict[int, Use] = {Op.LOAD: Use.READ, Op.ARRAY_LENGTH: Use.READ, Op.STORE: Use.STORED}
_QUALIFIERS = {
    Decoration.RESTRICT: "restrict",
    Decoration.ALIASED: "aliased",
    Decoration.VOLATILE: "volatile",
    Decoration.COHERENT: "coherent",
}
_VOLATILE_OR_SHARED_ACCESS = 0x39


class ModuleBuffer(NamedTuple):
    """One block. Several may share a binding."""

    parameter: Parameter
    variable: int
    uses: set[Use]
    qualifiers: frozenset[str]
    """They are spelled as in GLSL."""


def buffers_of(code: Code, interface: KernelInterface) -> list[ModuleBuffer]:
    found, module = [], code.module
    for variable, (pointer, _) in module.variables.items():
        own = module.decorations[variable]
        place = own.get(Decoration.DESCRIPTOR_SET, 0), own.get(Decoration.BINDING)
        views = [
            each
            for each in interface.parameters
            if (each.set, each.binding) == place and each.kind == "buffer"
        ]
        if not views or variable not in code.users:
            continue
        block = pointee(module, pointer)
        block = block if module.types[block].op == Op.TYPE_STRUCT else module.types[block].operands[0]
        marks: set[int] = {
            *own,
            *(mark for key, each in module.member_decorations.items() if key[0] == block for mark in each),
        }
        uses = set()
        for used, (op, operands) in code.accesses(variable):
            uses.add(Use.ESCAPED if op == Op.STORE and operands[0] != used else _USES.get(op, Use.ESCAPED))
            # Vulkan's memory model marks the accesses in place of the variable.
            mask = operands[3:4] if op == Op.LOAD else operands[2:3] if op == Op.STORE else ()
            marks |= {Decoration.COHERENT for each in mask if each & _VOLATILE_OR_SHARED_ACCESS}
        qualifiers = frozenset(name for mark, name in _QUALIFIERS.items() if mark in marks)
        found.append(ModuleBuffer(max(views, key=lambda each: each.writable), variable, uses, qualifiers))
    return found


def decorated(module: bytes, variables: Collection[int], decoration: Decoration) -> bytes:
    """A variable that another edit has removed is left out."""
    spirv = Rewriter(module)
    for variable in variables:
        if variable in spirv.module.variables and decoration not in spirv.module.decorations[variable]:
            spirv.decorate(variable, decoration)
    return spirv.finish()
