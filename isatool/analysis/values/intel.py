"""Runs Intel's instructions with the emulator's ALU, from the neutral model, so in any syntax."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from isatool.analysis.values.thread import (
    Effect,
    Locator,
    Setting,
    WorldThreads,
    as_words,
    stated_effect,
)
from isatool.analysis.values.worlds import WORLDS, Worlds, is_uniform
from isatool.emulation.intel import alu, operands
from isatool.emulation.intel.arithmetic import WRAPPING, Function
from isatool.emulation.intel.decoding import TYPES, Decoded, Immediate, Predicate, Register, read_operand
from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.isa.dialects.intel.operands import MAX_REGISTERS
from isatool.isa.model import Access, Footprint, Instruction, Operand, RegisterFile, Space, file_of

_FILES = {
    RegisterFile.GENERAL: "r",
    RegisterFile.ACCUMULATOR: "acc",
    RegisterFile.ADDRESS: "a",
    RegisterFile.SCALAR: "s",
    RegisterFile.FLAG: "f",
}
_TYPE_NAMES = {
    "s8": "b", "u8": "ub", "s16": "w", "u16": "uw", "s32": "d", "u32": "ud", "s64": "q", "u64": "uq",
    "f16": "hf", "f32": "f", "f64": "df",
}  # fmt: skip
_MATH = {"math.intdiv": "iqot", "math.intmod": "irem"}
_PREDICATE = re.compile(r"\((?:W&)?([-+~]?)f(\d)(?:\.(\d))?(?:\.(\w+))?\)")
_BOOLEAN_FUNCTION = re.compile(r"\bbfn(?:\.(\([^ ]*\)|0x\w+)|\[(0x\w+))")
_WIDE_DATA = re.compile(r"\b[dD]64|[qQ][wW]ord")
_LOGIC = ("and", "or", "xor", "bfn")
_KEEP_ALL_BITS = frozenset((*WRAPPING, "sel", "csel", "cmp", "addc", "subb")) - {"and", "or", "xor", "bfi2"}
_CHOICES = ("lzd", "fbh", "fbl", "cbit", *_MATH)
_GIVEN_THEIR_RANK = ("xe-hpg", "xe-hpc", "xe2", "xe3")


class IntelThread:
    def __init__(self, setting: Setting) -> None:
        program, dependences, workgroup, worlds = (
            setting.program,
            setting.dependences,
            setting.workgroup,
            setting.worlds,
        )
        self.mask_changes: dict[int, Footprint] = {}
        self._program, self._dependences = program, dependences
        self._workgroup, self._worlds = workgroup, worlds
        self._size, self._lanes = program.register_bytes, program.simd_width or 0
        self._registers = Registers(WorldThreads(32), self._size, MAX_REGISTERS // 2)
        self._views: dict[int, Array] = {}
        instructions = program.instructions
        self._prologue = next((at for at, each in enumerate(instructions) if not each.all_lanes), 0)
        messages = [each.message for each in instructions if each.message]
        # For images, the driver may have the hardware walk a workgroup by columns or in tiles.
        has_images = any(each.space in (Space.IMAGE, Space.SAMPLER) for each in messages)
        is_compute = not any(each.unit in ("render cache", "urb") for each in messages)
        self._knows_ids = is_compute and (not has_images or (workgroup.size or ())[1:] == (1, 1))

    def _view(self, register: int) -> Array:
        if register not in self._views:
            file = file_of(register)
            number = register - file
            if file is RegisterFile.FLAG and number < 4:
                self._views[register] = self._registers.flags[:, 32 * number : 32 * number + 32]
                return self._views[register]
            try:
                view = self._registers.view(_FILES[file], number * self._size, np.uint32, self._size // 4)
            except (NotEmulated, KeyError):
                # No instruction that is understood reads such a register.
                view = np.zeros((WORLDS, self._size // 4), np.uint32)
            self._views[register] = view
        return self._views[register]

    def get(self, register: int) -> Array:
        view = self._view(register)
        return as_words(view) if view.dtype == bool else view.copy()

    def put(self, register: int, words: Array) -> None:
        view = self._view(register)
        view[...] = words >> 31 if view.dtype == bool else words

    def initial(self, register: int) -> Array | None:
        if register or not (self._workgroup.size and self._program.generation in _GIVEN_THEIR_RANK):
            return None
        header = self._worlds.unknown(self._size // 4)
        header[:, 2:3] = header[:, 2:3] & 0xFFFFFF00 | self._workgroup.rank
        return header

    def active(self) -> Mask:
        return np.ones((1, 1), bool)

    def effect(self, index: int) -> Effect:
        instruction = self._program.instructions[index]
        # IGC's workaround for fused threads is a `csel` of a register with itself.
        if instruction.opcode == "csel" and all(
            each.footprint == instruction.writes and not each.modifier for each in instruction.sources
        ):
            return Effect((), (), True)
        return stated_effect(instruction)

    def taken(self, index: int) -> Mask | None:
        branch = self._program.instructions[index]
        if branch.opcode in ("call", "calla"):
            return None
        if not (predicate := _predicate(branch)):
            return np.array([[branch.opcode != "if"]], bool)
        if branch.lane_offset or 1 < branch.width < self._lanes:
            return self._worlds.coins(self._lanes)
        holds = self._holds(predicate, 0, min(branch.width, self._lanes))
        return np.logical_not(holds) if branch.opcode == "if" else holds

    def enabled(self, index: int) -> Mask | None:
        send = self._program.instructions[index]
        if not (predicate := _predicate(send)) or predicate.control or send.width == 1:
            return None
        return self._registers.predicate(predicate, 0, self._lanes)()

    def _holds(self, predicate: Predicate, offset: int, width: int) -> Mask:
        if not predicate.control:
            return self._registers.predicate(predicate, offset, width)()
        # Whether any or all lanes have the flag depends on which of them are active, unless they agree.
        flags = self._registers.flag_bits(predicate.flag, 0, self._lanes)
        if is_uniform(flags) and not predicate.control.endswith("v"):
            return flags[:, :1] ^ predicate.inverted
        return self._worlds.coins(1 if predicate.control[3:] in ("", f"{self._lanes}h", "32h") else width)

    def locator(self, index: int) -> Locator | None:
        send = self._program.instructions[index]
        message = send.message
        if not (message and message.lanes and message.bytes_per_address and send.sources):
            return None
        payload = send.sources[0].footprint
        # The older ports have room for eight addresses at least, and may count a block's in other units.
        slots = message.lanes if message.unit == "lsc" else max(message.lanes, 8)
        size, rest = divmod(sum(mask.bit_count() for _, mask in payload), slots)
        is_plain = message.unit == "lsc" or not (message.block or (message.surface and size == 8))
        if send.sources[0].indirect or rest or size not in (4, 8) or not is_plain:
            return None
        if (message.block and message.lanes > 1) or (message.space is Space.LOCAL and size == 8):
            return None
        views, lanes, offset = [self._view(each) for each, _ in payload], message.lanes, message.offset or 0
        low_words = int("0f" * (self._size // 8), 16) if size == 8 else -1
        reads = tuple((register, mask & low_words) for register, mask in payload)
        others = tuple(each for each in send.reads if each[0] >= RegisterFile.FLAG)
        # A buffer that is chosen at run time counts as an unknown base.
        bases = [
            (self._view(register), (mask & -mask).bit_length() // 4)
            for register, mask in others
            if file_of(register) is not RegisterFile.FLAG
        ]

        def addresses() -> Array:
            words = views[0] if len(views) == 1 else np.hstack(views)
            found: Array = words[:, : lanes * size // 4 : size // 4] + np.uint32(offset % 2**32)
            for view, word in bases:
                found = found + view[:, word : word + 1] * np.uint32(0x9E3779B1)
            return found

        return Locator(reads + others, addresses, (message.surface, size)) if len(bases) < 2 else None

    def step(self, index: int) -> Step:
        instruction = self._program.instructions[index]
        if instruction.message:
            return self._load(index)
        try:
            step = self._arithmetic(index)
        except (NotEmulated, KeyError, IndexError, ValueError):
            return lambda: self._forget(instruction.writes)
        if not (ids := self._ids_read(index)):
            return step

        def with_ids() -> None:
            for register, values in ids:
                self._view(register).view(np.uint16)[:, : values.shape[1]] = values
            step()

        return with_ids

    def _ids_read(self, index: int) -> list[tuple[int, Array]]:
        """Local ids follow r0, as a vector of words for each axis. All else there is read as scalars."""
        instructions, found = self._program.instructions, []
        per_register = self._size // 2
        per_axis = -(-self._lanes // per_register)
        for source in instructions[index].sources if self._knows_ids else ():
            if source.broadcast or source.type not in ("u16", "s16") or instructions[index].width == 1:
                continue
            registers = [each for each, _ in source.footprint if 0 < each <= 3 * per_axis]
            writers = self._dependences.writers_of(index, source.footprint) if registers else []
            # IGC's prologue loads them, where the hardware does not make them.
            if all(each < self._prologue and instructions[each].message for each in writers):
                for register in registers:
                    axis, part = divmod(register - 1, per_axis)
                    ids = self._workgroup.local_ids(axis)
                    found.append((register, ids[:, part * per_register : (part + 1) * per_register]))
        return found

    def _forget(self, writes: Footprint) -> None:
        for register, mask in writes:
            view = self._view(register)
            noise = self._worlds.unknown(view.shape[1])
            if view.dtype == bool:
                np.copyto(view, noise >> 31 == 1, where=_bytes_in(mask, 4).repeat(8))
            else:
                np.copyto(view.view(np.uint8), noise.view(np.uint8), where=_bytes_in(mask, self._size))

    def _load(self, index: int) -> Step:
        """Lanes that load from one address get the same words."""
        send, locator = self._program.instructions[index], self.locator(index)
        assert send.message
        is_plain = send.message.access is Access.LOAD and send.message.space is not Space.SCRATCH
        per_part = -(-4 * send.width // self._size)
        is_plain &= not (send.message.block or send.predicated or _WIDE_DATA.search(send.text))

        def step() -> None:
            if not (
                locator and is_plain and 4 * send.width >= self._size and is_uniform(locator.addresses())
            ):
                self._forget(send.writes)
                return
            for at in range(0, len(send.writes), per_part):
                words = self._worlds.unknown()
                for register, _ in send.writes[at : at + per_part]:
                    self._view(register)[...] = words

        return step

    def _arithmetic(self, index: int) -> Step:
        instruction, worlds = self._program.instructions[index], self._worlds
        if instruction.destination is None or self._reads_idle_lanes(index):
            raise NotEmulated
        decoded = _decoded(instruction)
        result = _operand(instruction.destination, instruction.width, self._size)
        sources = [_operand(each, instruction.width, self._size) for each in instruction.sources]
        if not isinstance(result, Register):
            raise NotEmulated
        readers = [operands.reader(self._registers, decoded, each) for each in sources]
        predicate, opcode = decoded.predicate, instruction.opcode
        is_copy = opcode in ("mov", "sel") and not instruction.condition
        is_copy &= all(each.type == result.type and not _is_modified(each) for each in sources)
        has_floats = any(TYPES[each.type].kind == "f" for each in (result, *sources))
        is_choice = opcode in _CHOICES or decoded.saturates or (opcode == "sel" and bool(decoded.condition))
        is_choice |= any(isinstance(each, Register) and each.absolute for each in sources) and opcode != "cmp"
        if has_floats and not is_copy and (opcode != "cmp" or predicate):
            return self._opaque(instruction, decoded, result, readers)
        plain = decoded._replace(predicate=predicate and predicate._replace(control=""))
        step = _Binder(self._registers, plain, result, sources, worlds).step(0)
        if predicate and predicate.control:
            step = self._if_lanes_agree(instruction, predicate, step)
        if result.file == "null" or (
            opcode in _KEEP_ALL_BITS and not is_choice and TYPES[result.type].itemsize > 1
        ):
            return self._with_fair_flags(instruction, step)
        read, write = (
            operands.reader(self._registers, decoded, result),
            operands.writer(self._registers, decoded, result),
        )

        def guarded() -> None:
            before = [each().copy() for each in readers]
            step()
            values = read()
            if is_choice:
                kept = worlds.chosen(values, before + [values] * instruction.predicated, instruction.width)
            elif opcode in _LOGIC and not np.count_nonzero(values * (values + 1)):
                kept = -worlds.fair(values != 0).astype(values.dtype)
            else:
                kept = worlds.cut(values, before)
            if kept is not values:
                write(kept, None)

        return self._with_fair_flags(instruction, guarded)

    def _reads_idle_lanes(self, index: int) -> bool:
        """Inactive lanes hold other values than are computed here, and a subgroup's scan reads them."""
        instructions = self._program.instructions
        reader = instructions[index]
        if not reader.all_lanes:
            return False
        vectors = [each for each in reader.sources if each.footprint]
        return any(
            not instructions[writer].all_lanes
            for each in vectors
            if (reader.width > 1 and not each.broadcast) or file_of(each.footprint[0][0]) is RegisterFile.FLAG
            for writer in self._dependences.writers_of(index, each.footprint)
        )

    def _if_lanes_agree(self, instruction: Instruction, predicate: Predicate, step: Step) -> Step:
        flags = self._registers.flag_bits(predicate.flag, 0, self._lanes)
        return lambda: step() if is_uniform(flags) else self._forget(instruction.writes)

    def _opaque(
        self, instruction: Instruction, decoded: Decoded, result: Register, readers: list[Callable[[], Array]]
    ) -> Step:
        """Floats are not computed. Their results are only known to be uniform, if their sources are."""
        if instruction.opcode in ("mac", "pln", "line", "dpas", "dpasw") or instruction.opcode.startswith(
            "dp"
        ):
            raise NotEmulated
        bits = result._replace(type={1: "ub", 2: "uw", 4: "ud", 8: "uq"}[TYPES[result.type].itemsize])
        write, width = operands.writer(self._registers, decoded, bits), instruction.width
        if decoded.predicate:
            readers = [*readers, self._registers.predicate(decoded.predicate, decoded.offset, width)]
        if instruction.predicated and result.file != "null":
            readers = [*readers, operands.reader(self._registers, decoded, bits)]
        own = instruction.destination.footprint if instruction.destination else ()
        others = tuple(each for each in instruction.writes if each not in own)
        flags = self._registers.flag_bits(decoded.condition_flag, decoded.offset, width)
        sets_flag = (
            any(file_of(each) is RegisterFile.FLAG for each, _ in others) and not instruction.predicated
        )

        def step() -> None:
            values = [each() for each in readers]
            noise = self._worlds.result_of([each.view(f"u{each.itemsize}") for each in values], width)
            self._forget(others)
            write(noise * np.uint64(0x100000001) if bits.type == "uq" else noise, None)
            if sets_flag:
                flags[...] = self._worlds.bits(noise.shape[1]) >> 31

        return step

    def _with_fair_flags(self, instruction: Instruction, step: Step) -> Step:
        flags = [each for each, _ in instruction.writes if file_of(each) is RegisterFile.FLAG]
        if not (flags and instruction.condition):
            return step
        decoded = _decoded(instruction)
        bits = self._registers.flag_bits(decoded.condition_flag, decoded.offset, decoded.width)

        def fairly() -> None:
            step()
            bits[...] = self._worlds.fair(bits)

        return fairly


class _Binder(alu.Binder):
    def __init__(
        self,
        registers: Registers,
        instruction: Decoded,
        result: Register,
        sources: list[Register | Immediate],
        worlds: Worlds,
    ) -> None:
        super().__init__(registers, instruction, [result, *sources])
        self._worlds = worlds

    def condition(self) -> Function:
        test = super().condition()
        return lambda a, b: test(*self._worlds.comparable(a, b))


def _is_modified(operand: Register | Immediate) -> bool:
    return isinstance(operand, Register) and (operand.negated or operand.absolute)


def _predicate(instruction: Instruction) -> Predicate | None:
    if not (parts := _PREDICATE.match(instruction.text)):
        return None
    return Predicate(32 * int(parts[2]) + 16 * int(parts[3] or 0), parts[1] in ("-", "~"), parts[4] or "")


def _decoded(instruction: Instruction) -> Decoded:
    opcode, suffix = instruction.opcode, ""
    if opcode in _MATH:
        opcode, suffix = "math", _MATH[opcode]
    elif opcode == "bfn" and (function := _BOOLEAN_FUNCTION.search(instruction.text)):
        suffix = function[1] or function[2]
    flags = [each for each in instruction.writes if file_of(each[0]) is RegisterFile.FLAG]
    first_flag = 0
    if flags and instruction.condition:
        register, mask = flags[-1]
        first_flag = 32 * (register - RegisterFile.FLAG) + 8 * ((mask & -mask).bit_length() - 1) & -16
    return Decoded(
        mnemonic=opcode,
        suffix=suffix,
        width=instruction.width,
        offset=instruction.lane_offset,
        no_mask=True,
        predicate=_predicate(instruction),
        condition=instruction.condition.removesuffix("sat").rstrip("."),
        condition_flag=first_flag,
        saturates=instruction.condition.endswith("sat"),
        operands=(),
        options=frozenset(["AccWrEn"] if "accwren" in instruction.text.lower() else []),
        comment="",
    )


@lru_cache(maxsize=1 << 12)
def _operand(operand: Operand, width: int, size: int) -> Register | Immediate:
    """Raises NotEmulated unless the operand's elements are evenly spaced, which its bytes then show."""
    name = _TYPE_NAMES[operand.type]
    if operand.immediate is not None:
        if operand.per_lane_immediate:
            name = {"w": "v", "uw": "uv", "f": "vf"}[name]
        if operand.immediate in ("nan", "?"):
            raise NotEmulated
        return read_operand(f"{operand.immediate}:{name}")
    if operand.indirect:
        raise NotEmulated
    if not operand.footprint:
        return Register("null", 0, 0, name, None, None, 1)
    first = operand.footprint[0][0]
    file, element = _FILES[file_of(first)], TYPES[name].itemsize
    mask = sum(
        each << (register - first) * (4 if file == "f" else size) for register, each in operand.footprint
    )
    start = (mask & -mask).bit_length() - 1
    count = 1 if operand.broadcast else width
    pitch = (mask.bit_length() - start - element) // max(count - 1, 1)
    if mask.bit_count() != count * element or mask != sum(
        (1 << element) - 1 << start + pitch * at for at in range(count)
    ):
        raise NotEmulated
    negated, absolute = operand.modifier[:1] in ("-", "~"), "abs" in operand.modifier
    stride = pitch // element if count > 1 or operand.broadcast else 1
    return Register(
        file, first - file_of(first), start // element, name, None, None, stride, negated, absolute
    )


@lru_cache(maxsize=1 << 10)
def _bytes_in(mask: int, size: int) -> Mask:
    return np.array([mask >> byte & 1 for byte in range(size)], bool)


THREAD = IntelThread
