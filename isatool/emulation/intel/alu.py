"""Makes the step of an arithmetic instruction: its types, modifiers, conversion, saturation and flags."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from isatool.emulation import floats
from isatool.emulation.intel import arithmetic, operands
from isatool.emulation.intel.arithmetic import Function
from isatool.emulation.intel.decoding import TYPES, Decoded, Immediate, Register, read_operand
from isatool.emulation.intel.operands import Reader
from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array, Mask, NotEmulated, Step

Source = Register | Immediate
Type = np.dtype[Any]
Entry = TypeVar("Entry")

_FLOATS = ("hf", "bf", "f", "df")
_INTEGER_NAMES = {dtype: name for name, dtype in TYPES.items() if name not in _FLOATS}
_LOGIC = ("and", "or", "xor", "not", "bfn")
_SHIFTS = ("shl", "shr", "asr")
_SAME_AS = {"movi": "mov", "madm": "mad", "mac": "mad"}
_EXTREMES = {"lt": "min", "le": "min", "ge": "max", "gt": "max"}

# The fields of cr0.0.
_ROUNDINGS: tuple[floats.Rounding, ...] = ("nearest", "up", "down", "zero")
_ALTERNATIVE_MODE = 1
_KEEPS_SUBNORMALS = {"df": 1 << 6, "f": 1 << 7, "hf": 1 << 10}
_ROUNDS_TO_INTEGERS = 1 << 12


def bind(registers: Registers, instruction: Decoded) -> Step:
    """Float instructions are bound anew for each mode of cr0 in which they run."""
    binder = Binder(registers, instruction, map(read_operand, instruction.operands or ("0:d",)))
    if not binder.has_floats:
        return binder.step(0)
    steps: dict[int, Step] = {}

    def step() -> None:
        if (control := registers.control()) not in steps:
            steps[control] = binder.step(control)
        steps[control]()

    return step


def _applied(function: Function, sources: Sequence[Reader]) -> Reader:
    match sources:
        case [a]:
            return lambda: function(a())
        case [a, b]:
            return lambda: function(a(), b())
    return lambda: function(*[read() for read in sources])


def _then(read: Reader, function: Function, *arguments: Any) -> Reader:
    return lambda: function(read(), *arguments)


def _lined_up(immediate: Immediate, destination: Register, width: int) -> Immediate:
    """A packed vector is eight words, of which each channel takes the one at its place in the destination."""
    step = TYPES[destination.type].itemsize * (destination.horizontal or 1) // 2
    if immediate.value.size != 8 or step < 2:
        return immediate
    if width * step > 8:
        raise NotEmulated("Its packed vector is narrower than its destination.")
    return immediate._replace(value=immediate.value[:, ::step])


class Binder:
    def __init__(self, registers: Registers, instruction: Decoded, given: Iterable[Source]) -> None:
        self.registers, self.instruction = registers, instruction
        mnemonic = instruction.mnemonic
        self.name = f"math.{instruction.suffix}" if mnemonic == "math" else _SAME_AS.get(mnemonic, mnemonic)
        # Before Xe2, macl is encoded as a mach that leaves the accumulator alone.
        if mnemonic == "mach" and registers.register_bytes == 32 and "AccWrEn" not in instruction.options:
            self.name = "macl"
        if instruction.suffix and mnemonic not in ("math", "bfn"):
            raise NotEmulated(f"The instruction {mnemonic}.{instruction.suffix} is not known.")
        destination, *sources = given
        if not isinstance(destination, Register):
            raise NotEmulated(f"The instruction {mnemonic} is not known.")
        self.destination, self.type = destination, TYPES[destination.type]
        self.sources = [
            _lined_up(each, destination, instruction.width) if isinstance(each, Immediate) else each
            for each in sources
            if isinstance(each, Immediate) or each.file != "null"
        ]
        # The accumulator that an instruction implies is laid out like its destination.
        self.accumulator = destination._replace(file="acc", number=0, address=None)
        if mnemonic == "mac":
            self.sources.insert(0, self.accumulator)
        self.computes_floats = any(each.type in _FLOATS for each in self.sources)
        self.has_floats = self.computes_floats or destination.type in _FLOATS
        self.enabled = registers.enabled(instruction, predicated=self.name != "sel")
        self.write = operands.writer(registers, instruction, destination)
        self.control = 0

    def step(self, control: int) -> Step:
        if control & _ALTERNATIVE_MODE:
            raise NotEmulated("The alternative floating-point mode is not known.")
        self.control = control
        if self.name == "cmp":
            return self._comparison()
        if self.name in arithmetic.MACROS:
            return self._macro()
        if self.name in arithmetic.WITH_ACCUMULATOR:
            return self._with_accumulator()
        compute, write, enabled = self._result(), self.write, self.enabled
        sets_flag = self.instruction.condition and self.name not in ("sel", "csel")
        accumulates = "AccWrEn" in self.instruction.options or self.instruction.mnemonic == "macl"
        if not (sets_flag or accumulates):
            # IGC keeps two instructions apart with an add from null to null.
            return (lambda: None) if self.destination.file == "null" else lambda: write(compute(), enabled())
        writers = [write]
        if accumulates:
            writers.append(operands.writer(self.registers, self.instruction, self.accumulator))
        if sets_flag:
            holds, set_flag = self.condition(), self._flag_writer()
            widened = floats.from_bfloat16 if self.destination.type == "bf" else np.asarray
            writers.append(lambda values, mask: set_flag(holds(widened(values), 0), mask))

        def step() -> None:
            values, mask = compute().astype(self.type), enabled()
            for each in writers:
                each(values, mask)

        return step

    def _comparison(self) -> Step:
        compare = _applied(self.condition(), self._comparable(self.sources))
        set_flag, write, enabled = self._flag_writer(), self.write, self.enabled
        if self.destination.file == "null":
            return lambda: set_flag(compare(), enabled())

        def step() -> None:
            holds, mask = compare(), enabled()
            write(np.negative(holds, dtype=f"i{self.type.itemsize}").view(self.type), mask)
            set_flag(holds, mask)

        return step

    def _macro(self) -> Step:
        begin = _applied(arithmetic.MACROS[self.name], self._comparable(self.sources))
        set_flag = self._flag_writer()

        def step() -> None:
            (values, is_done), mask = begin(), self.enabled()
            self.write(values, mask)
            if self.instruction.condition:
                set_flag(is_done, mask)

        return step

    def _with_accumulator(self) -> Step:
        if self.instruction.condition or self.instruction.saturates or self.type.itemsize != 4:
            raise NotEmulated(f"This form of {self.name} is not known.")
        sources = [self._integers(each, np.dtype(np.int64)) for each in self.sources]
        compute = _applied(arithmetic.WITH_ACCUMULATOR[self.name], sources)
        accumulate = operands.writer(self.registers, self.instruction, self.accumulator)

        def step() -> None:
            (values, rest), mask = compute(), self.enabled()
            accumulate(rest, mask)
            self.write(values, mask)

        return step

    def _result(self) -> Reader:
        """Gives values that are ready to be stored."""
        name, instruction = self.name, self.instruction
        if name == "csel" or (name == "sel" and not instruction.condition):
            return self._selection()
        if name == "sel":
            name = self._known(_EXTREMES, instruction.condition, "The condition")
        if name == "mov":
            return self._moved(self.sources[0])
        if not self.computes_floats:
            return self._converted(self._integer_result(name))
        result = self._converted(self._float_result(name))
        rounds_halves = self.destination.type == "hf" and (name in arithmetic.ROUNDED or "math" in name)
        return _then(result, floats.perturbed) if rounds_halves else result

    def _selection(self) -> Reader:
        instruction = self.instruction
        first, second = map(self._moved, self.sources[:2])
        if self.name == "csel":
            holds = _then(self._comparable(self.sources[2:])[0], self.condition(), 0)
        elif instruction.predicate:
            holds = self.registers.predicate(instruction.predicate, instruction.offset, instruction.width)
        else:
            return first
        return lambda: np.where(holds(), first(), second())

    def _moved(self, source: Source) -> Reader:
        """A move that changes nothing keeps every bit, even those of a subnormal or a NaN."""
        saturates = self.instruction.saturates
        if source.type == self.destination.type and not (_is_modified(source) or saturates):
            return operands.reader(self.registers, self.instruction, source)
        if source.type in _FLOATS:
            return self._converted(self._floats(source, _float_type([source])))
        is_exact = saturates or self.destination.type in _FLOATS
        return self._converted(
            self._integers(source, _exact_type([source]) if is_exact else self.type), False
        )

    def _integer_result(self, name: str) -> Reader:
        sources, is_wide = self.sources, max(self.type.itemsize, TYPES[self.sources[0].type].itemsize) == 8
        if name in arithmetic.TYPED:
            function, types = arithmetic.TYPED[name], [TYPES[each.type] for each in sources]
            if name == "bfe":
                types[2] = self.type
        elif name in arithmetic.EXACT:
            function, types = arithmetic.EXACT[name], [_exact_type(sources)] * len(sources)
        else:
            if name == "bfn":
                function = arithmetic.boolean_function(self.instruction.suffix)
            else:
                function = self._known(arithmetic.WRAPPING, name, "The integer instruction")
            dtype = self.type
            if self.instruction.saturates or self.destination.type in _FLOATS:
                # Only Python's integers hold every sum of qwords and every product of dwords.
                dtype = np.dtype(object if is_wide or name in ("mul", "mad") else np.int64)
            types = [dtype] * len(sources)
        readers = list(map(self._integers, sources, types))
        if name in _SHIFTS:
            count = _then(readers[1], np.bitwise_and, 63 if is_wide else 31)
            readers[1] = _constant(count) if isinstance(sources[1], Immediate) else count
        return _applied(function, readers)

    def _float_result(self, name: str) -> Reader:
        is_float = self.destination.type in _FLOATS
        dtype = _float_type([*self.sources, self.destination] if is_float else self.sources)
        sources = [self._floats(each, dtype) for each in self.sources]
        if name not in arithmetic.ROUNDED:
            return _applied(self._known(arithmetic.FLOAT, name, "The float instruction"), sources)
        function, rounding = arithmetic.ROUNDED[name], self._rounding
        result = self.type if self.type.kind == "f" else dtype
        return _applied(lambda *values: function(*values, rounding, result), sources)

    def _converted(self, read: Reader, may_be_floats: bool = True) -> Reader:
        name, dtype, rounding = self.destination.type, self.type, self._rounding
        from_floats = may_be_floats and self.computes_floats
        if name not in _FLOATS:
            if from_floats:
                rounding = rounding if self.control & _ROUNDS_TO_INTEGERS else "zero"
                return _then(read, floats.to_integer, dtype, rounding)
            return _then(read, arithmetic.saturated, dtype) if self.instruction.saturates else read
        dtype = TYPES["f"] if name == "bf" else dtype
        read = _then(
            read, lambda each: each if each.dtype == dtype else floats.narrowed(each, dtype, rounding)
        )
        if self.instruction.saturates:
            read = _then(read, arithmetic.saturated, dtype)
        if name == "bf":
            return _then(read, floats.to_bfloat16, rounding)
        return _then(read, floats.flushed) if from_floats and self._flushes(name) else read

    def _comparable(self, sources: Sequence[Source]) -> list[Reader]:
        if any(each.type in _FLOATS for each in sources):
            return [self._floats(each, _float_type(sources)) for each in sources]
        return [self._integers(each, _exact_type(sources)) for each in sources]

    def _integers(self, source: Source, dtype: Type) -> Reader:
        stored = TYPES[source.type]
        if isinstance(source, Immediate):
            value = operands.reader(self.registers, self.instruction, source)().astype(dtype)
            return lambda: value
        if stored.itemsize == dtype.itemsize and dtype.kind != "O" and not source.absolute:
            # The same bits need no conversion.
            source, stored = source._replace(type=_INTEGER_NAMES[dtype]), dtype
        read = operands.reader(self.registers, self.instruction, source)
        if source.absolute:
            stored = np.dtype(f"u{stored.itemsize}")
            read = _then(_then(read, np.abs), np.ndarray.view, stored)
        if stored != dtype:
            read = _then(read, np.ndarray.astype, dtype)
        return _then(read, np.invert if self.name in _LOGIC else np.negative) if source.negated else read

    def _floats(self, source: Source, dtype: Type) -> Reader:
        read = operands.reader(self.registers, self.instruction, source)
        if source.type == "bf":
            read = _then(read, floats.from_bfloat16)
        elif self._flushes(source.type):
            read = _then(read, floats.flushed)
        if TYPES[source.type] != dtype:
            read = _then(read, np.ndarray.astype, dtype)
        if isinstance(source, Immediate):
            return _constant(read)
        if source.absolute:
            read = _then(read, np.abs)
        return _then(read, np.negative) if source.negated else read

    def _flushes(self, type_name: str) -> bool:
        """The steps of a macro keep subnormals, and so do conversions to and from half."""
        if self.instruction.mnemonic == "madm" or (type_name == "hf" and self.name == "mov"):
            return False
        return type_name in _KEEPS_SUBNORMALS and not self.control & _KEEPS_SUBNORMALS[type_name]

    @property
    def _rounding(self) -> floats.Rounding:
        return _ROUNDINGS[self.control >> 4 & 3]

    def condition(self) -> Function:
        return self._known(arithmetic.CONDITIONS, self.instruction.condition, "The condition")

    def _flag_writer(self) -> Callable[[Array, Mask | None], None]:
        instruction = self.instruction
        bits = self.registers.flag_bits(instruction.condition_flag, instruction.offset, instruction.width)
        return lambda values, mask: np.copyto(bits, values, where=True if mask is None else mask)

    @staticmethod
    def _known(table: dict[str, Entry], name: str, what: str) -> Entry:
        if name not in table:
            raise NotEmulated(f"{what} {name} is not known.")
        return table[name]


def _constant(read: Reader) -> Reader:
    value = read()
    return lambda: value


def _is_modified(source: Source) -> bool:
    return isinstance(source, Register) and (source.negated or source.absolute)


def _float_type(among: Sequence[Source]) -> Type:
    return np.result_type(*(TYPES[each.type.replace("bf", "f")] for each in among if each.type in _FLOATS))


def _exact_type(sources: Sequence[Source]) -> Type:
    """Returns the narrowest type that holds all the sources' values, or else the unsigned qword."""
    common = np.result_type(*(TYPES[each.type] for each in sources))
    if any(map(_is_modified, sources)) and common.itemsize < 8:
        return TYPES["q"]
    return TYPES["uq"] if common.kind == "f" else common
