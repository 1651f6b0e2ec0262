"""Runs SASS with the emulator's table of integer instructions."""

import re
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from isatool.analysis.values.thread import (
    Effect,
    Locator,
    Setting,
    Workgroup,
    WorldThreads,
    as_words,
    stated_effect,
)
from isatool.analysis.values.worlds import WORLDS, Worlds, is_uniform
from isatool.emulation.nvidia import integers
from isatool.emulation.nvidia.registers import LANE, LANES, Read, Registers
from isatool.emulation.nvidia.syntax import Form, Meaning, Typed, is_predicate
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.isa.dialects.nvidia.vocabulary import FILES
from isatool.isa.model import Access, Footprint, Instruction, Kind, Space

_TABLE = integers.TABLE | {f"U{name}": meaning for name, meaning in integers.TABLE.items()}
_TABLE |= {"IMNMX": _TABLE["VIMNMX"], "R2UR": _TABLE["MOV"]}
_NAMES = {register: f"{file}{number}" for file, each in FILES.items() for number, register in enumerate(each)}
_CONSTANT = re.compile(r"c\[(\w+)\]\[(?:U?RZ\+?)?(0x\w+)?\]")
_ADDRESS = re.compile(r".*\[([-+\w.]+)\]")
_TERM = re.compile(r"(U?R(?:\d+|Z)|-?0x[\da-f]+)(?:\.(?:64|U32))?(?:\.X(\d+))?")
_CHOICES = ("IMNMX", "VIMNMX", "VIMNMX3", "VIADDMNMX", "IABS", "VABSDIFF", "FLO", "POPC")
_DROP_BITS = re.compile(r"U?(?:LOP3|SHF\.R|SHF.*HI|PRMT|SGXT|(?:IMAD|LEA)\.HI|IMAD\.WIDE)")
_BY_PLACE_IN_THE_WARP = ("shfl", "elect", "movm", "fswzadd")


class _Registers(Registers):
    """Each word of the constant banks is unknown, but the same wherever it is read."""

    def __init__(
        self, special: Mapping[str, Array], known: dict[tuple[int, int], Array], worlds: Worlds
    ) -> None:
        super().__init__(WorldThreads(LANES), None, {}, special, {})  # type: ignore[arg-type]
        self._words, self._worlds = known, worlds

    def constant(self, word: str, size: int, enabled: Callable[[], Mask | None]) -> Array | Read:
        if not (parts := _CONSTANT.fullmatch(word)) or (offset := int(parts[2] or "0", 16)) % 4:
            raise NotEmulated
        places = [(int(parts[1], 16), at) for at in range(offset, offset + size, 4)]
        for place in places:
            if place not in self._words:
                self._words[place] = self._worlds.unknown()
        return np.hstack([self._words[place] for place in places]).view(np.uint8)[:, None]

    def held(self, register: int) -> Array:
        return self._register(_NAMES[register])


class _Special(Mapping[str, Array]):
    def __init__(self, workgroup: Workgroup, worlds: Worlds) -> None:
        self._workgroup = workgroup
        same = (*(f"SR_CTAID.{axis}" for axis in "XYZ"), "SR_CgaCtaId", "SR_SWINHI")
        self._values = {name: worlds.unknown() for name in same}
        self._values |= {"SRZ": np.zeros((1, 1), np.uint32), "SR_LANEID": LANE}
        self._axes = {f"SR_TID.{name}": axis for axis, name in enumerate("XYZ")}

    def __getitem__(self, name: str) -> Array:
        return self._workgroup.local_ids(self._axes[name]) if name in self._axes else self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values | self._axes)

    def __len__(self) -> int:
        return len(self._values) + len(self._axes)


class SassThread:
    def __init__(self, setting: Setting) -> None:
        program, workgroup, worlds = setting.program, setting.workgroup, setting.worlds
        self.mask_changes: dict[int, Footprint] = {}
        self._instructions, self._worlds = program.instructions, worlds
        # In CUDA and OpenCL, bank 0 starts with the workgroup's size.
        sizes = (
            workgroup.size if program.api in ("cuda", "opencl") and program.generation == "sm_90" else None
        )
        known = {
            (0, 4 * axis): np.full((WORLDS, 1), size, np.uint32) for axis, size in enumerate(sizes or ())
        }
        self._registers = _Registers(_Special(workgroup, worlds), known, worlds)

    def get(self, register: int) -> Array:
        held = self._registers.held(register)
        return as_words(held) if held.dtype == bool else held.copy()

    def put(self, register: int, words: Array) -> None:
        held = self._registers.held(register)
        held[...] = words >> 31 if held.dtype == bool else words

    def initial(self, register: int) -> Array | None:
        return None

    def active(self) -> Mask:
        return np.ones((1, 1), bool)

    def effect(self, index: int) -> Effect:
        return stated_effect(self._instructions[index])

    def taken(self, index: int) -> Mask | None:
        branch = self._instructions[index]
        words = _code(branch).replace(",", " ").split()
        if branch.opcode not in ("bra", "exit") or re.search(r"\.(?:DIV|CONV)\b", branch.text):
            return None
        taken = np.ones((1, 1), bool)
        for word in filter(is_predicate, (each.removeprefix("@") for each in words[:3])):
            taken = taken & self._registers.reader(Typed(word, "p"))()
        return taken

    def enabled(self, index: int) -> Mask | None:
        guard = _guard(self._instructions[index])
        return self._registers.reader(Typed(guard, "p"))() if guard else None

    def locator(self, index: int) -> Locator | None:
        send = self._instructions[index]
        parts = _ADDRESS.fullmatch(send.sources[0].text) if send.sources else None
        terms = [_TERM.fullmatch(each) for each in parts[1].split("+")] if parts else []
        if (
            not terms
            or not send.message
            or send.message.unit != "load-store"
            or send.opcode in ("ldsm", "stsm")
        ):
            return None
        named = [(each[1], np.uint32(each[2] or 1)) for each in terms if each]
        if len(named) < len(terms) or send.sources[0].text.lstrip("-~|").startswith("cx"):
            return None
        names = {name for name, _ in named} | {_guard(send).removeprefix("!")}

        def addresses() -> Array:
            total = np.zeros((WORLDS, LANES), np.uint32)
            for name, scale in named:
                total += self._registers.reader(Typed(name, "u4"))() * scale
            return total

        bank = send.sources[0].text.partition("]")[0] if send.message.space is Space.CONSTANT else None
        return Locator(tuple(each for each in send.reads if _NAMES[each[0]] in names), addresses, bank)

    def step(self, index: int) -> Step:
        instruction = self._instructions[index]
        try:
            form = _form(instruction)
            if form.name in ("LDC", "ULDC", "LDCU"):
                meaning = _constant_load(form)
            else:
                meaning = _TABLE[form.name](form)
            form.finish()
            return self._computing(form, meaning)
        except (NotEmulated, KeyError, ValueError, IndexError):
            return self._opaque(instruction)

    def _computing(self, form: Form, meaning: Meaning) -> Step:
        registers, worlds, (compute, results, operands) = self._registers, self._worlds, meaning
        sources, writers = list(map(registers.reader, operands)), list(map(registers.writer, results))
        guard = registers.reader(Typed(form.guard, "p")) if form.guard else None
        name = form.name if form.name in _CHOICES else form.name.removeprefix("U")
        drops_bits = bool(_DROP_BITS.match(form.mnemonic))
        flags = [
            (registers.reader(each), write)
            for each, write in zip(results, writers, strict=True)
            if each.type == "p"
        ]
        tests_result = name == "LOP3" and bool(flags)
        if name == "R2UR" and form.guard:
            raise NotEmulated

        def step() -> None:
            values = [read() for read in sources]
            if name == "ISETP":
                values[:2] = worlds.comparable(*values[:2])
            found: Any = compute(*values)
            found = list(found) if len(writers) > 1 else [found]
            if name in _CHOICES:
                found[0] = worlds.chosen(found[0], values, LANES)
            elif name == "R2UR":
                found[0] = found[0][:, :1] if is_uniform(found[0]) else worlds.unknown()
            elif tests_result:
                is_set = np.not_equal(*worlds.comparable(found[1], 0))
                found[0] = is_set & values[-1] if ".PAND" in form.mnemonic else is_set | values[-1]
            elif drops_bits and results[0].type != "u8":
                found[0] = worlds.cut(found[0].astype(np.uint32), values)
            mask = guard().copy() if guard else None
            for write, each in zip(writers, found, strict=True):
                write(each, mask)
            for read, write in flags:
                write(worlds.fair(read()), None)

        return step

    def _opaque(self, instruction: Instruction) -> Step:
        """Its results are only known to be uniform, if its sources are."""
        held, message = self._registers.held, instruction.message
        is_by_lane = instruction.kind is Kind.MATRIX or any(
            each.per_lane_immediate for each in instruction.sources
        )
        is_by_lane |= instruction.opcode in _BY_PLACE_IN_THE_WARP
        if message:
            is_by_lane |= message.access is not Access.LOAD or instruction.opcode in ("ldl", "ld", "ldsm")
        kept = instruction.writes if instruction.predicated else ()
        sources = [held(register) for register, _ in instruction.reads + kept]

        def step() -> None:
            is_shared = not is_by_lane and all(map(is_uniform, sources))
            for register, _ in instruction.writes:
                self.put(register, self._worlds.unknown(1 if is_shared else held(register).shape[1]))

        return step


def _code(instruction: Instruction) -> str:
    """Leaves out the scoreboard's marks."""
    return re.split(" [&?]", instruction.text, maxsplit=1)[0]


def _guard(instruction: Instruction) -> str:
    return instruction.text[1:].partition(" ")[0] if instruction.text[0] == "@" else ""


def _form(instruction: Instruction) -> Form:
    """Returns the form of an integer instruction, or of the product of zeros that sets two halves."""
    text = _code(instruction)
    if instruction.opcode == "hfma2.mov" and instruction.destination:
        high, low = (float(each.immediate or "nan") for each in instruction.sources)
        if high != high or low != low:
            raise NotEmulated
        bits = int.from_bytes(struct.pack("<ee", low, high), "little")
        text = f"{text.partition('HFMA2')[0]}MOV {instruction.destination.text}, {bits:#x}"
    return Form(f"*/ {text}; /* 0x00000000")


def _constant_load(form: Form) -> Meaning:
    type = "u8" if form.has("64") else "u4"
    return form.means(f"{type} = {type}", lambda value: value)


THREAD = SassThread
