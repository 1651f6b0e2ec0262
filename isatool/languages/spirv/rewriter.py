"""Adds declarations and code to a SPIR-V module."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from isatool.languages.spirv.module import (
    Decoration,
    Op,
    SpvInstruction,
    Storage,
    instructions,
    read_module,
    string_of,
)

# Capabilities, entry points, debug names and annotations, which come before all declarations.
_PREAMBLE = frozenset([*range(2, 8), 10, 11, *range(14, 18), *range(71, 76), 330, 331, 332, 5632, 5633])


class Rewriter:
    """Code goes to the end of `code`. A pass takes the old code with `take_code`, and puts back each part."""

    def __init__(self, spirv: bytes) -> None:
        self.module = read_module(spirv)
        self._header = list(struct.unpack_from("<5I", spirv))
        self.version = (spirv[6], spirv[5])
        whole = list(instructions(spirv))
        self.preamble = list(takewhile(lambda each: each.op in _PREAMBLE, whole))
        rest = whole[len(self.preamble) :]
        self.declarations = list(takewhile(lambda each: each.op != Op.FUNCTION, rest))
        self.code = rest[len(self.declarations) :]
        self._declared = {declaration: id for id, declaration in self.module.types.items()}
        self._declared |= {
            SpvInstruction(op, operands[1:]): operands[0]
            for op, operands in self.declarations
            if op == Op.TYPE_FUNCTION
        }
        self.type_of = {id: type_id for id, (type_id, _) in self.module.constants.items()} | {
            operands[1]: operands[0]
            for _, operands in self.code
            if len(operands) > 1 and operands[0] in self.module.types
        }
        """The type of each constant, and of each result in the code."""
        self._new_variables: list[tuple[int, int]] = []
        self.void, self.bool = self.type(Op.TYPE_VOID), self.type(Op.TYPE_BOOL)
        self.uint = self.type(Op.TYPE_INT, 32, 0)

    def new_id(self) -> int:
        self._header[3] += 1
        return int(self._header[3] - 1)

    def type(self, op: int, *operands: int, distinct: bool = False) -> int:
        """A `distinct` type is declared anew, so that it can have decorations of its own."""
        key = SpvInstruction(op, operands)
        if distinct or key not in self._declared:
            self._declared[key] = self.new_id()
            self.declarations.append(SpvInstruction(op, (self._declared[key], *operands)))
        return self._declared[key]

    def constant(self, *words: int, type_id: int | None = None, op: int = Op.CONSTANT) -> int:
        """The type is `uint` unless another is given."""
        key = SpvInstruction(op, (type_id or self.uint, *words))
        if key not in self._declared:
            self._declared[key] = self.new_id()
            self.declarations.append(SpvInstruction(op, (key.operands[0], self._declared[key], *words)))
        return self._declared[key]

    def variable(self, pointee: int, storage: int, *initializer: int) -> int:
        pointer, id = self.type(Op.TYPE_POINTER, storage, pointee), self.new_id()
        self.declarations.append(SpvInstruction(Op.VARIABLE, (pointer, id, storage, *initializer)))
        self._new_variables.append((id, storage))
        return id

    def decorate(self, *operands: int, op: int = Op.DECORATE) -> None:
        self.preamble.append(SpvInstruction(op, operands))

    def built_in(self, number: int, type_id: int) -> tuple[int, int]:
        """Returns the type and the variable. A module may declare each built-in only once."""
        for id, (pointer, _) in self.module.variables.items():
            if self.module.decorations[id].get(Decoration.BUILT_IN) == number:
                self._new_variables.append((id, Storage.INPUT))
                return self.module.types[pointer].operands[1], id
        variable = self.variable(type_id, Storage.INPUT)
        self.decorate(variable, Decoration.BUILT_IN, number)
        return type_id, variable

    def take_code(self) -> list[SpvInstruction]:
        old, self.code = self.code, []
        return old

    def do(self, op: int, *operands: int) -> None:
        self.code.append(SpvInstruction(op, operands))

    def value(self, op: int, type_id: int, *operands: int) -> int:
        result = self.new_id()
        self.type_of[result] = type_id
        self.do(op, type_id, result, *operands)
        return result

    def with_number(self, op: int, operand: int, number: int, type_id: int | None = None) -> int:
        """Emits an operation on a `uint` and a constant."""
        return self.value(op, type_id or self.uint, operand, self.constant(number))

    @contextmanager
    def function(self, id: int, parameters: int = 0) -> Iterator[list[int]]:
        """Emits a void function that takes some `uint`s."""
        self.do(
            Op.FUNCTION, self.void, id, 0, self.type(Op.TYPE_FUNCTION, self.void, *[self.uint] * parameters)
        )
        taken = [self.value(Op.FUNCTION_PARAMETER, self.uint) for _ in range(parameters)]
        self.do(Op.LABEL, self.new_id())
        yield taken
        self.do(Op.RETURN)
        self.do(Op.FUNCTION_END)

    @contextmanager
    def only_if(self, condition: int) -> Iterator[None]:
        """Use it only in new functions: it would change the predecessors that an OpPhi names."""
        body, after = self.new_id(), self.new_id()
        self.do(Op.SELECTION_MERGE, after, 0)
        self.do(Op.BRANCH_CONDITIONAL, condition, body, after)
        self.do(Op.LABEL, body)
        yield
        self.do(Op.BRANCH, after)
        self.do(Op.LABEL, after)

    def finish(self, entry: int | None = None) -> bytes:
        """The new variables join the interface of the entry point whose function is `entry`."""
        # Before SPIR-V 1.4, an interface lists only inputs and outputs.
        added = [
            id for id, storage in self._new_variables if storage == Storage.INPUT or self.version >= (1, 4)
        ]
        words = list(self._header)
        for op, operands in (*self.preamble, *self.declarations, *self.code):
            if op == Op.ENTRY_POINT and operands[1] == entry:
                listed = operands[3 + len(string_of(operands[2:]).encode()) // 4 :]
                operands += tuple(id for id in added if id not in listed)
            words += [(len(operands) + 1) << 16 | op, *operands]
        return struct.pack(f"<{len(words)}I", *words)
