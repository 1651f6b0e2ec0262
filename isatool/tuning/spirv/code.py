"""A module's code, indexed by what each instruction defines and uses."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

from isatool.languages.spirv.module import Decoration, Op, SpvInstruction, Storage, Words
from isatool.languages.spirv.pointers import ACCESS_CHAINS, pointers_in
from isatool.languages.spirv.rewriter import Rewriter

_COMPOSITE_INSERT = 82
_ID_OPERANDS: dict[int, slice] = {
    **dict.fromkeys([Op.LINE, Op.LOOP_MERGE, Op.SELECTION_MERGE, Op.LABEL, Op.FUNCTION], slice(0)),
    **dict.fromkeys([Op.LOAD, Op.COMPOSITE_EXTRACT, Op.ARRAY_LENGTH], slice(2, 3)),
    **dict.fromkeys([Op.VECTOR_SHUFFLE, _COMPOSITE_INSERT], slice(2, 4)),
    **dict.fromkeys([Op.SWITCH, Op.BRANCH_CONDITIONAL], slice(1)),
    Op.STORE: slice(2),
    Op.EXT_INST: slice(4, None),
    Op.VARIABLE: slice(3, None),
}
GLOBAL_ID, WORKGROUP_SIZE = 28, 25
"""The numbers of these built-ins."""


class Code:
    def __init__(self, spirv: bytes) -> None:
        self.spirv = Rewriter(spirv)
        self.module, self.instructions = self.spirv.module, self.spirv.code
        self.pointers = pointers_in(self.module, self.instructions)
        self.definitions = {
            each.operands[1]: each
            for each in self.instructions
            if len(each.operands) > 1 and each.operands[0] in self.module.types and each.op != Op.LINE
        }

    @cached_property
    def users(self) -> dict[int, list[SpvInstruction]]:
        found: dict[int, list[SpvInstruction]] = {}
        for instruction in self.instructions:
            for id in self.inputs_of(instruction):
                found.setdefault(id, []).append(instruction)
        return found

    def inputs_of(self, instruction: SpvInstruction) -> Words:
        """A literal of a rare instruction may be among them, which errs on the safe side."""
        op, operands = instruction
        has_result = len(operands) > 1 and operands[0] in self.module.types
        return operands[_ID_OPERANDS.get(op, slice(2 * has_result, None))]

    def variables_in(self, storage: int) -> list[int]:
        return [id for id, (_, own) in self.module.variables.items() if own == storage]

    def accesses(self, pointer: int) -> Iterator[tuple[int, SpvInstruction]]:
        """Yields each use of the pointer, or of an access chain into it, that is no such chain itself."""
        for each in self.users.get(pointer, ()):
            if each.op in ACCESS_CHAINS and each.operands[1] in self.pointers:
                yield from self.accesses(each.operands[1])
            else:
                yield pointer, each

    def sources_of(self, values: Iterable[int]) -> set[int]:
        """Returns the ids that the values are computed from, through variables too."""
        found, pending = set[int](), list(values)
        while pending:
            if (id := pending.pop()) not in found:
                found.add(id)
                pending += self.inputs_of(self.definitions[id]) if id in self.definitions else ()
                pending += (
                    each.operands[1]
                    for each in self.users.get(id, ())
                    if each.op == Op.STORE and each.operands[0] == id
                )
        return found

    def live_blocks(self, constants: Mapping[int, object]) -> set[int]:
        """Returns the labels that no branch on a constant cuts off from the start of their function."""
        labels = {operands[0] for op, operands in self.instructions if op == Op.LABEL}
        successors, pending, block = dict[int, Words](), list[int](), None
        for op, operands in self.instructions:
            if op == Op.LABEL:
                pending += [operands[0]] * (block is None)
                block = operands[0]
            elif op == Op.FUNCTION_END:
                block = None
            elif block and op == Op.BRANCH_CONDITIONAL and constants.get(operands[0]) is not None:
                successors[block] = (operands[1 if constants[operands[0]] else 2],)
            elif block and op in (Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.SWITCH):
                successors[block] = tuple(each for each in operands if each in labels)
        live = set[int]()
        while pending:
            if (block := pending.pop()) not in live:
                live.add(block)
                pending += successors.get(block, ())
        return live

    @cached_property
    def built_ins(self) -> set[int]:
        """Returns those that the code reads."""
        marked = ((id, each.get(Decoration.BUILT_IN)) for id, each in self.module.decorations.items())
        return {number for id, number in marked if number is not None and id in self.users}

    @cached_property
    def has_barriers(self) -> bool:
        return any(each.op in (Op.CONTROL_BARRIER, Op.MEMORY_BARRIER) for each in self.instructions)

    @cached_property
    def has_lone_fence(self) -> bool:
        """True if a memory barrier has no control barrier beside it."""
        barriers = (Op.CONTROL_BARRIER, Op.MEMORY_BARRIER)
        runs = groupby((op for op, _ in self.instructions if op != Op.LINE), barriers.__contains__)
        return any(is_barrier and Op.CONTROL_BARRIER not in run for is_barrier, run in runs)

    @cached_property
    def local_variables(self) -> list[int]:
        return [id for id in self.variables_in(Storage.WORKGROUP) if id in self.users]


def redeclare(spirv: Rewriter, id: int, replacement: SpvInstruction | None = None) -> None:
    """Moves a type or a variable to the end of the declarations, where it can refer to new ones."""
    for at, (op, operands) in enumerate(spirv.declarations):
        is_type = Op.TYPE_VOID <= op <= Op.TYPE_POINTER
        if (is_type and operands[0] == id) or (op == Op.VARIABLE and operands[1] == id):
            old = spirv.declarations.pop(at)
            spirv.declarations.append(replacement or old)
            return
