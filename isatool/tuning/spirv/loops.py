"""A module's loops, and their controls."""

from collections.abc import Collection
from typing import NamedTuple

from isatool.languages.spirv.module import Decoration, Op, SpvInstruction
from isatool.languages.spirv.pointers import access_of
from isatool.languages.spirv.rewriter import Rewriter
from isatool.tuning.spirv.code import Code

UNROLL, DONT_UNROLL = 1, 2

_PEEL_OR_PARTIAL_COUNT = 0x180


class ModuleLoop(NamedTuple):
    number: int
    """Its place among the module's loops, counted from 1."""
    header: int
    merge: int
    control: int
    span: range
    """The positions of its instructions."""
    depth: int
    condition: int | None
    is_constant: bool
    """True if it seems to run up to a constant. It only guides the search."""
    bindings: tuple[int, ...]
    """Those that it reads or writes."""
    has_barrier: bool
    line: int | None


def loops_of(code: Code) -> list[ModuleLoop]:
    instructions, loops, line = code.instructions, list[ModuleLoop](), None
    header = 0
    labels = {operands[0]: at for at, (op, operands) in enumerate(instructions) if op == Op.LABEL}
    for at, (op, operands) in enumerate(instructions):
        line = operands[1] if op == Op.LINE else line
        header = operands[0] if op == Op.LABEL else header
        if op != Op.LOOP_MERGE or operands[2] & _PEEL_OR_PARTIAL_COUNT:
            continue
        merge, _, control, *_ = operands
        body = instructions[at : labels[merge]]
        exits = (each.operands for each in body if each.op == Op.BRANCH_CONDITIONAL)
        condition = next((each[0] for each in exits if merge in each[1:3]), None)
        compared = code.definitions[condition].operands[2:] if condition in code.definitions else ()
        pointers = (code.pointers.get(use.pointer) for use in filter(None, map(access_of, body)))
        bindings = {
            code.module.decorations[each.variable].get(Decoration.BINDING) for each in pointers if each
        }
        loops.append(
            ModuleLoop(
                number=len(loops) + 1,
                header=header,
                merge=merge,
                control=control,
                span=range(at, labels[merge]),
                depth=sum(at in each.span for each in loops),
                condition=condition,
                is_constant=any(each in code.module.constants for each in compared),
                bindings=tuple(sorted(each for each in bindings if each is not None)),
                has_barrier=any(each.op == Op.CONTROL_BARRIER for each in body),
                line=line,
            )
        )
    return loops


def with_control(module: bytes, merges: Collection[int], control: int) -> bytes:
    """A loop is named by its merge block."""
    spirv = Rewriter(module)
    for at, (op, operands) in enumerate(spirv.code):
        if op == Op.LOOP_MERGE and operands[0] in merges:
            others = operands[2] & ~(UNROLL | DONT_UNROLL)
            spirv.code[at] = SpvInstruction(op, (*operands[:2], others | control, *operands[3:]))
    return spirv.finish()
