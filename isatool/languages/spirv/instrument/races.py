"""Detects data races on shared memory between the invocations of the first workgroup.

Lanes that run in lockstep hide such a race, and a driver with another subgroup size would not. Each element
of shared memory has two shadow words: the tag of its last writer, and that of its last reader. A tag holds
the invocation's index, and above it the number of barriers that the invocation has passed.
"""

from collections.abc import Callable

from isatool.case.interface import KernelInterface
from isatool.languages.spirv.module import Op, Storage
from isatool.languages.spirv.pointers import Pointer, access_of, number_of, pointers_in
from isatool.languages.spirv.rewriter import Rewriter

_WORKGROUP_ID, _LOCAL_INVOCATION_INDEX = 26, 29
_WORKGROUP_SCOPE = 2
_ONE_BARRIER = 1 << 12
_MOST_COMPONENTS = 4
_ELEMENTS = (Op.TYPE_BOOL, Op.TYPE_INT, Op.TYPE_FLOAT, Op.TYPE_VECTOR)

Word = Callable[[int], int]
"""Maps an index to a pointer into a zeroed buffer."""


class RaceCheck:
    """The first shadow word gets one more than the position in `variables` of one that has a race."""

    def __init__(self, spirv: Rewriter, interface: KernelInterface, word: Word) -> None:
        self._spirv, self._word = spirv, word
        self._pointers = pointers_in(spirv.module, spirv.code)
        self.variables = self._shared_variables() if interface.local_memory_bytes else []
        self._slots = _MOST_COMPONENTS * (interface.local_memory_bytes or 0) // 2
        self.shadow_words = 1 + 2 * self._slots * len(self.variables)
        if self.variables:
            self._tag = spirv.variable(spirv.uint, Storage.PRIVATE)
            self._checks = {writes: spirv.new_id() for writes in (False, True)}
            self._instrument_accesses()
            for writes, function in self._checks.items():
                self._define_check(function, writes)

    def start(self) -> None:
        """Emits what an invocation does first. Outside the first workgroup, a tag's index stays 0."""
        if not self.variables:
            return
        spirv, uint = self._spirv, self._spirv.uint
        type_id, variable = spirv.built_in(_WORKGROUP_ID, spirv.type(Op.TYPE_VECTOR, uint, 3))
        group, element = spirv.value(Op.LOAD, type_id, variable), uint
        if type_id in spirv.module.types:
            element = spirv.module.types[type_id].operands[0]
        x, y, z = (spirv.value(Op.COMPOSITE_EXTRACT, element, group, axis) for axis in range(3))
        axes = spirv.value(Op.BITWISE_OR, uint, spirv.value(Op.BITWISE_OR, uint, x, y), z)
        index = spirv.value(Op.LOAD, *spirv.built_in(_LOCAL_INVOCATION_INDEX, uint))
        first = spirv.with_number(Op.I_EQUAL, axes, 0, spirv.bool)
        own = spirv.value(Op.SELECT, uint, first, spirv.with_number(Op.I_ADD, index, 1), spirv.constant(0))
        spirv.do(Op.STORE, self._tag, spirv.with_number(Op.I_ADD, own, _ONE_BARRIER))

    def _shared_variables(self) -> list[int]:
        """Returns the shared variables. With a subgroup barrier there are none, as tags cannot model it."""
        module = self._spirv.module
        scopes = (each.operands[0] for each in self._spirv.code if each.op == Op.CONTROL_BARRIER)
        if any(number_of(module, scope) != _WORKGROUP_SCOPE for scope in scopes):
            return []
        return [id for id, (_, storage) in module.variables.items() if storage == Storage.WORKGROUP]

    def _instrument_accesses(self) -> None:
        spirv = self._spirv
        for instruction in spirv.take_code():
            spirv.code.append(instruction)
            if instruction.op == Op.CONTROL_BARRIER:
                tag = spirv.value(Op.LOAD, spirv.uint, self._tag)
                spirv.do(Op.STORE, self._tag, spirv.with_number(Op.I_ADD, tag, _ONE_BARRIER))
            elif instruction.op in (Op.LOAD, Op.STORE) and (access := access_of(instruction)):
                pointer = self._pointers.get(access.pointer)
                if pointer and pointer.variable in self.variables and (slot := self._slot(pointer)):
                    position = spirv.constant(self.variables.index(pointer.variable))
                    spirv.value(Op.FUNCTION_CALL, spirv.void, self._checks[access.writes], position, slot)

    def _slot(self, pointer: Pointer) -> int | None:
        """Returns the shadow slot of a scalar or a vector in a plain array, and None for anything else."""
        spirv = self._spirv
        *outer, last = (spirv.module.types[each] for each in pointer.types)
        widths = {spirv.module.types[spirv.type_of[index]].operands[0] for index in pointer.indices}
        if last.op not in _ELEMENTS or widths - {32}:
            return None
        slot, component = spirv.constant(0), spirv.constant(0)
        for (op, operands), index in zip(outer, pointer.indices, strict=True):
            if op == Op.TYPE_VECTOR:
                component = index
            elif op == Op.TYPE_ARRAY:
                slot = spirv.value(
                    Op.I_ADD, spirv.uint, spirv.value(Op.I_MUL, spirv.uint, slot, operands[1]), index
                )
            else:
                return None
        return spirv.value(
            Op.I_ADD, spirv.uint, spirv.with_number(Op.I_MUL, slot, _MOST_COMPONENTS), component
        )

    def _define_check(self, function: int, writes: bool) -> None:
        """Two writes do not count as a race, since invocations often store the same value."""
        spirv, uint = self._spirv, self._spirv.uint

        def both(first: int, second: int) -> int:
            return spirv.value(Op.LOGICAL_AND, spirv.bool, first, second)

        with spirv.function(function, parameters=2) as (position, slot):
            tag = spirv.value(Op.LOAD, uint, self._tag)
            index = spirv.with_number(Op.BITWISE_AND, tag, _ONE_BARRIER - 1)
            inside = spirv.with_number(Op.U_LESS_THAN, slot, self._slots, spirv.bool)
            with spirv.only_if(both(spirv.with_number(Op.I_NOT_EQUAL, index, 0, spirv.bool), inside)):
                element = spirv.value(
                    Op.I_ADD, uint, spirv.with_number(Op.I_MUL, position, self._slots), slot
                )
                pair = spirv.with_number(Op.I_MUL, element, 2)
                own, other = (
                    self._word(spirv.with_number(Op.I_ADD, pair, 1 + kind)) for kind in (writes, not writes)
                )
                apart = spirv.value(Op.BITWISE_XOR, uint, spirv.value(Op.LOAD, uint, other), tag)
                spirv.do(Op.STORE, own, tag)
                same_interval = spirv.with_number(Op.U_LESS_THAN, apart, _ONE_BARRIER, spirv.bool)
                with spirv.only_if(
                    both(same_interval, spirv.with_number(Op.I_NOT_EQUAL, apart, 0, spirv.bool))
                ):
                    spirv.do(
                        Op.STORE, self._word(spirv.constant(0)), spirv.with_number(Op.I_ADD, position, 1)
                    )
