"""What each instruction of a program costs on a machine."""

from collections.abc import Iterable
from typing import NamedTuple

from isatool.isa.machines.machine import BankRule, Machine
from isatool.isa.model import Instruction, Kind, Message, Operand, Program, RegisterFile, file_of

_GENERAL_END = RegisterFile.ACCUMULATOR
_TYPE_BYTES = {"8": 1, "16": 2, "64": 8}


class Timing(NamedTuple):
    unit: str
    issue: int
    """Cycles until the thread can issue again."""
    busy: int
    """Cycles until the thread can use the unit again."""
    hold: int
    """Cycles until the sources are read."""
    latency: tuple[int, int, int]
    """Cycles until the result is ready, at low, middle and high memory latency."""
    shared: float
    """Cycles for which no thread of the EU can use the unit."""
    is_message: bool


FREE = Timing("", 0, 0, 0, (0, 0, 0), 0, False)
"""Stands in for an instruction that a what-if removes."""


class _Shape(NamedTuple):
    """All that a cost depends on, so that it is worked out once for the many instructions that share it."""

    kind: Kind
    opcode: str
    form: str
    width: int
    types: tuple[str, ...]
    result_file: RegisterFile
    message: Message | None
    data_registers: int
    returned_registers: int
    is_packed: bool
    """It does its job twice in each lane."""


class CostTable:
    """Gives the timings of one program's instructions on any machine."""

    def __init__(self, program: Program) -> None:
        self._program = program
        numbers: dict[tuple[object, ...], int] = {}
        self._shapes: list[_Shape] = []
        self._shape_numbers = []
        for each in program.instructions:
            destination, sources = each.destination, each.sources
            key = (
                each.opcode,
                each.form,
                each.width,
                destination and destination.type,
                sources and sources[0].type,
                each.writes and each.writes[0][0] >> 10,
                each.message and (each.message, len(each.reads), len(each.writes)),
            )
            if key not in numbers:
                numbers[key] = len(self._shapes)
                self._shapes.append(_shape(each, program))
            self._shape_numbers.append(numbers[key])

    def on(self, machine: Machine, conflicts: Iterable[int] = ()) -> list[Timing]:
        plain = [self._timing(shape, machine) for shape in self._shapes]
        timings = [plain[number] for number in self._shape_numbers]
        if machine.banks:
            delayed = [
                timing._replace(
                    issue=timing.issue + machine.banks.issue_per_step * _steps(shape, machine),
                    shared=timing.shared + machine.banks.shared_per_step * _steps(shape, machine),
                )
                for shape, timing in zip(self._shapes, plain, strict=True)
            ]
            for index in conflicts:
                timings[index] = delayed[self._shape_numbers[index]]
        return timings

    def as_block_load(self, index: int, registers: int, machine: Machine) -> Timing:
        shape = self._shapes[self._shape_numbers[index]]
        return self._timing(
            shape._replace(width=1, data_registers=registers, returned_registers=registers), machine
        )

    def as_float(self, index: int, machine: Machine) -> Timing:
        """Returns the timing of an instruction on doubles, if it were on floats."""
        shape = self._shapes[self._shape_numbers[index]]
        kind = Kind.MATH if shape.kind is Kind.MATH else Kind.MAD
        return self._timing(shape._replace(kind=kind, opcode="", types=("f32",)), machine)

    def _timing(self, shape: _Shape, machine: Machine) -> Timing:
        steps = _steps(shape, machine)
        if shape.message:
            cost = machine.message_cost(shape.message.access, shape.message.space)
            busy = cost.busy + cost.busy_per_step * steps + cost.busy_per_register * shape.data_registers
            low, middle, high = (
                first + cost.latency_per_register * shape.returned_registers for first in cost.latency
            )
            moved = shape.data_registers * self._program.register_bytes
            shared = moved / cost.bytes_per_cycle if cost.bytes_per_cycle else cost.cycles * machine.core_eus
            return Timing(cost.unit, cost.issue, busy, cost.hold, (low, middle, high), shared, True)
        form = shape.form or ("f64" if "f64" in shape.types else "")
        pipe = machine.opcodes.get(f"{shape.opcode}.{form}") or machine.opcodes.get(shape.opcode)
        pipe = pipe or machine.pipes[shape.kind]
        if machine.scalar_pipe and shape.width == 1 and shape.kind not in (Kind.BRANCH, Kind.WAIT):
            pipe = machine.opcodes.get(shape.opcode, machine.scalar_pipe)
        unit, latency = pipe.pipe, machine.result_latency.get(shape.result_file, pipe.latency)
        integer = shape.types and all(name.startswith(("s", "u")) for name in shape.types)
        if machine.integer_pipe and integer and shape.kind in (Kind.MAD, Kind.ARITHMETIC, Kind.MOVE):
            unit = machine.integer_pipe
        issue, busy = pipe.issue + pipe.issue_per_step * steps, pipe.busy_per_step * steps
        return Timing(unit, issue, busy, 0, (latency, latency, latency), pipe.shared_per_step * steps, False)


def _shape(instruction: Instruction, program: Program) -> _Shape:
    operands = (instruction.destination, *instruction.sources[:1])
    stored = sum(len(data.footprint) for data in instruction.sources[1:2])
    returned = len(instruction.writes)
    return _Shape(
        instruction.kind,
        instruction.opcode,
        instruction.form,
        instruction.width,
        tuple(operand.type for operand in operands if operand and operand.type),
        file_of(instruction.writes[0][0]) if instruction.writes else RegisterFile.GENERAL,
        instruction.message,
        max(stored + returned, 1),
        returned,
        instruction.width > (program.simd_width or instruction.width),
    )


def _steps(shape: _Shape, machine: Machine) -> int:
    if shape.kind is Kind.MATRIX:
        return max(shape.returned_registers, 1)
    sizes = [_TYPE_BYTES.get(name.lstrip("bfsu"), 4) for name in shape.types]
    element = 4 if shape.message else max(sizes, default=4)
    if not (machine.register_regions or shape.is_packed):
        # Where each lane has a word of its own, a narrower number takes as long.
        element = max(element, 4)
    return max(-(-shape.width * element // machine.step_bytes), 1)


def bank_conflicts(instructions: list[Instruction], rule: BankRule | None) -> list[int]:
    """Returns three-source instructions that need an extra cycle to read their registers."""
    if rule is None:
        return []
    conflicts = []
    last_sources: tuple[Operand, ...] = ()
    for index, instruction in enumerate(instructions):
        sources = instruction.sources
        if len(sources) == 3 and not instruction.message and instruction.kind is not Kind.MATRIX:
            banks: dict[int, int] = {}
            for slot in rule.slots:
                footprint = sources[slot].footprint
                if not footprint or sources[slot].broadcast:
                    continue
                if last_sources and rule.reuses_last_read and last_sources[slot].footprint == footprint:
                    continue
                register = footprint[0][0]
                if register < _GENERAL_END and banks.setdefault(register & rule.mask, register) != register:
                    conflicts.append(index)
                    break
            last_sources = sources
        elif instruction.kind is not Kind.WAIT:
            last_sources = ()
    return conflicts
