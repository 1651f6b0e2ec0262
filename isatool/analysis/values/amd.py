"""Runs GCN and RDNA code with the table of AMD's integer instructions."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from isatool.analysis.values.exec_masks import EXEC, masking
from isatool.analysis.values.thread import Effect, Locator, Setting
from isatool.analysis.values.worlds import WORLDS, is_uniform
from isatool.emulation.amd.integers import Meaning, meaning_of
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.isa.dialects.amd.operands import named, split_operands
from isatool.isa.dialects.amd.vocabulary import NAMED, numbers_of
from isatool.isa.model import Access, Footprint, Instruction, Kind, RegisterFile

Read = Callable[[], Array]
Write = Callable[[Array], None]

_SCC = NAMED["scc"][0]
_OFFSET = re.compile(r"\boffset([01]?):(-?\w+)")
_SELECTED = re.compile(r"src([01])_sel:(BYTE|WORD)_(\d)")
_HARMLESS = re.compile(r"src[01]_sel:\w+|dst_sel:DWORD|dst_unused:\w+|\s")
_CHOICES = re.compile("[sv]_m(?:in|ax)")
_DROPS_BITS = re.compile("v_(?:and|x?or|lshl_or|xad|[la]shr|bf|alignbit|mul_hi)")
_BY_PLACE_IN_THE_WAVE = re.compile("ds_|v_(?:movrel|swap|s?[wm]f?mma|mfma|interp)|s_movrel")
_ID_BITS = 10


class AmdThread:
    def __init__(self, setting: Setting) -> None:
        program = setting.program
        self._setting, self._worlds, self._instructions = setting, setting.worlds, program.instructions
        self._lanes = program.simd_width or 0
        self._held: dict[int, Array] = {}
        self._live = self._reader("exec_lo" if self._lanes == 32 else "exec", "m")
        self._exec = named("exec")[: self._lanes // 32]
        self._masking = masking(self._instructions, setting.flow, setting.budget)
        self.mask_changes = {
            index: self._exec
            for index, each in enumerate(self._instructions)
            if any(register in (EXEC, EXEC + 1) for register, _ in each.writes)
        }

    def get(self, register: int) -> Array:
        if register not in self._held:
            self._held[register] = np.zeros((WORLDS, self._columns(register)), np.uint32)
        return self._held[register]

    def put(self, register: int, words: Array) -> None:
        shape = WORLDS, self._columns(register)
        self._held[register] = words if words.shape == shape else np.broadcast_to(words, shape)

    def _columns(self, register: int) -> int:
        return self._lanes if register < RegisterFile.ACCUMULATOR else 1

    def initial(self, register: int) -> Array | None:
        workgroup = self._setting.workgroup
        if register in (EXEC, EXEC + 1):
            return np.full((WORLDS, 1), workgroup.lanes >> 32 * (register - EXEC) & 0xFFFFFFFF, np.uint32)
        if register > 2 or any(
            each.opcode in ("exp", "export", "s_setpc_b64") for each in self._instructions
        ):
            return None
        if register or not self._unpacks_ids():
            return workgroup.local_ids(register)
        x, y, z = map(workgroup.local_ids, range(3))
        return x | y << _ID_BITS | z << 2 * _ID_BITS  # type: ignore[no-any-return]

    def _unpacks_ids(self) -> bool:
        """From RDNA 3 and CDNA 2 on, v0 has the ids of y and z too, but only if the kernel asks for them."""
        dependences = self._setting.dependences
        readers = [at for at, read in dependences.unknown.items() if any(each == 0 for each, _ in read)]
        readers += [
            each
            for at in readers
            if self._instructions[at].kind is Kind.MOVE
            for each in dependences.consumers[at]
        ]
        return any(
            each.opcode in ("v_bfe", "v_lshr", "v_and")
            and source.immediate in ("10", "20", "1047552", "1072693248")
            for each in map(self._instructions.__getitem__, readers)
            for source in each.sources
        )

    def effect(self, index: int) -> Effect:
        instruction = self._instructions[index]
        reads = instruction.reads + self._exec * instruction.opcode.startswith("v_cmp")
        return Effect(reads, instruction.writes, not instruction.opcode.endswith("movreld"))

    def active(self) -> Mask:
        return self._live()

    def enabled(self, index: int) -> Mask | None:
        return None

    def taken(self, index: int) -> Mask | None:
        branch = self._instructions[index]
        mnemonic = branch.text.partition(" ")[0]
        if mnemonic == "s_branch":
            return np.ones((1, 1), bool)
        if mnemonic.endswith(("scc0", "scc1")):
            is_set = self._reader("scc", "c")()
            return is_set if mnemonic.endswith("1") else ~is_set
        if not mnemonic.endswith("z"):
            return None
        is_set = self._is_set(self._joined(tuple(register for register, _ in branch.reads)))
        return is_set if mnemonic.endswith("nz") else ~is_set

    def _is_set(self, values: Array) -> Mask:
        return np.not_equal(*self._worlds.comparable(values, 0))

    def locator(self, index: int) -> Locator | None:
        send = self._instructions[index]
        mnemonic, _, text = send.text.partition(" ")
        assert send.message
        if re.search("idxen|addr64|addtid|gds|_lds| lds|prefetch", send.text):
            return None
        parts = [send.sources[0], *send.sources[2:]]
        if mnemonic.startswith("ds") or any(each.immediate and "." in each.immediate for each in parts):
            parts = parts[:1]
        offsets = {which: int(number, 0) for which, number in _OFFSET.findall(text)}
        offset = offsets.get("", 0) + sum(int(each.immediate or 0) for each in parts if "." not in each.text)
        has_halves = False
        if mnemonic.startswith("ds") and re.search("2(?:addr|st64|_)", mnemonic.rpartition("_")[0] + "_"):
            unit = (send.message.bytes_per_address or 0) // 2 * (64 if "64_" in mnemonic else 1)
            offset = offsets.get("0", 0) * unit
            has_halves = "64_" in mnemonic or offsets.get("1", 0) != offsets.get("0", 0) + 1
        reads = tuple(each.footprint[0] for each in parts if each.footprint)
        readers = [self._word_reader(register, index) for register, _ in reads]
        shape = WORLDS, send.message.lanes or 1

        def addresses() -> Array:
            total = np.full(shape, offset % 2**32, np.uint32)
            for read in readers:
                total += read()
            return total

        return Locator(reads, addresses, index if has_halves else None, has_halves)

    def step(self, index: int) -> Step:
        instruction = self._instructions[index]
        if instruction.message:
            return self._load(index)
        try:
            halves = [self._operation(each, index) for each in instruction.text.split(" :: ")]
        except (NotEmulated, ValueError):
            return self._opaque(index)

        def step() -> None:
            # The halves of a dual instruction both read before either writes.
            for results, writers in [(compute(), writers) for compute, writers in halves]:
                for write, values in zip(writers, results, strict=True):
                    write(values)

        return step

    def _operation(self, text: str, index: int) -> tuple[Callable[[], list[Array]], list[Write]]:
        mnemonic, _, operands = text.partition(" ")
        words, modifiers = split_operands(operands)
        if mnemonic.startswith("v_readfirstlane"):
            read = self._reader(words[1], "u4", index)
            return lambda: [x[:, :1] if is_uniform(x := read()) else self._worlds.unknown()], [
                self._writer(words[0], "u4")
            ]
        if not (meaning := meaning_of(mnemonic)) or _HARMLESS.sub("", modifiers):
            if " :: " in self._instructions[index].text and words:
                sources = [self._word_reader(each, index) for each, _ in self._instructions[index].reads]
                lanes = self._lanes if "cndmask" not in mnemonic else 0
                if lanes:
                    return lambda: [self._worlds.result_of([each() for each in sources], lanes)], [
                        self._writer(words[0], "u4")
                    ]
            raise NotEmulated
        results, sources_named = self._operands(mnemonic, words, meaning)
        readers = [
            self._reader(word, type, index) for word, type in zip(sources_named, meaning.sources, strict=True)
        ]
        for place, size, part in _SELECTED.findall(modifiers):
            readers[int(place)] = _selecting(readers[int(place)], 8 if size == "BYTE" else 16, int(part))
        writers = [self._writer(word, type) for word, type in zip(results, meaning.results, strict=True)]
        compute = self._guarded(mnemonic.replace("_dual", ""), meaning, readers, index)
        others = [self._writer(self._exec_name, "m")] if "cmpx" in mnemonic else []
        if "c" not in meaning.results and any(each == _SCC for each, _ in self._instructions[index].writes):
            return lambda: [*compute(), self._worlds.coins()], [*writers, self._writer("scc", "c")]
        return (lambda: 2 * compute(), writers + others) if others else (compute, writers)

    @cached_property
    def _exec_name(self) -> str:
        return "exec_lo" if self._lanes == 32 else "exec"

    def _operands(self, mnemonic: str, words: list[str], meaning: Meaning) -> tuple[list[str], list[str]]:
        """Adds those that the text leaves out."""
        if "saveexec" in mnemonic:
            name = "exec_lo" if mnemonic.endswith("32") else "exec"
            return [words[0], name, "scc"], [words[1], name]
        if "cmpx" in mnemonic and len(words) == 2:
            return ["null"], words
        count = len(meaning.results) - ("c" in meaning.results)
        sources = words if mnemonic.startswith(("s_addk", "s_mulk")) else words[count:]
        implied = {"c": "scc", "m": "vcc_lo" if self._lanes == 32 else "vcc", "lane": ""}
        sources = sources + [implied[each] for each in meaning.sources[len(sources) :] if each in implied]
        return words[:count] + ["scc"] * ("c" in meaning.results), sources

    def _guarded(
        self, mnemonic: str, meaning: Meaning, readers: list[Read], index: int
    ) -> Callable[[], list[Array]]:
        worlds, is_mask = self._worlds, index in self._masking.masks
        compares, is_choice, drops_bits = (
            "_cmp" in mnemonic,
            _CHOICES.match(mnemonic),
            _DROPS_BITS.match(mnemonic),
        )
        tests_result = meaning.results[-1] == "c" and not re.search("add|sub|cmp", mnemonic)
        first_type = meaning.results[0]

        def compute() -> list[Array]:
            values = [read() for read in readers]
            found: Any = meaning.compute(*(worlds.comparable(*values) if compares else values))
            found = list(found) if len(meaning.results) > 1 else [found]
            if compares and first_type == "m":
                found[0] = worlds.fair(found[0] & self._live())
            elif is_choice:
                found[0] = worlds.chosen(found[0], values, self._lanes)
            elif drops_bits and first_type[1:] == "4":
                found[0] = worlds.cut(found[0].astype(np.uint32), values)
            elif is_mask and tests_result:
                found[-2] = _packed(worlds.fair(_unpacked(found[-2]))).view(found[-2].dtype)
            if tests_result:
                found[-1] = self._is_set(found[-2])
            return found  # type: ignore[no-any-return]

        return compute

    def _word_reader(self, register: int, index: int) -> Read:
        if register in self._masking.mixed_reads.get(index, ()):
            return lambda: self._worlds.unknown(self._lanes)
        return lambda: self.get(register)

    def _joined(self, registers: tuple[int, ...], index: int | None = None) -> Array:
        low, *high = (
            self.get(each) if index is None else self._word_reader(each, index)() for each in registers
        )
        return high[0].astype(np.uint64) << 32 | low if high else low

    def _reader(self, word: str, type: str, index: int | None = None) -> Read:
        if type == "lane":
            lanes = np.arange(self._lanes, dtype=np.uint32)[None]
            return lambda: lanes
        if type == "c":
            return lambda: self.get(_SCC) >> 31 == 1
        if type == "m":
            read = self._reader(word, f"u{self._lanes // 8}")
            return lambda: _unpacked(read())
        if registers := numbers_of(word):
            if 4 * len(registers) != int(type[1]) or "." in word or registers == (_SCC,):
                raise NotEmulated
            return lambda: self._joined(registers, index).view(type)
        number = 0 if word == "null" else int(word, 0)
        # A literal has 32 bits, and how it is widened depends on the instruction.
        if type[1] == "8" and not -(2**31) <= number < 2**31:
            raise NotEmulated
        value = np.full((1, 1), number % 256 ** int(type[1]), f"u{type[1]}").view(type)
        value = value.astype(f"{type[0]}4") if type[1] == "2" else value
        return lambda: value

    def _writer(self, word: str, type: str) -> Write:
        if type == "c":
            return lambda flags: self.put(_SCC, flags.astype(np.uint32) << 31)
        registers = numbers_of(word)
        size = self._lanes // 8 if type == "m" else int(type[1])
        if word != "null" and (4 * len(registers) != size or "." in word):
            raise NotEmulated

        def write(values: Array) -> None:
            if type == "m":
                values = _packed(np.broadcast_to(values, (len(values), self._lanes)))
            for at, register in enumerate(registers):
                self.put(register, (values >> 32 if at else values).astype(np.uint32))

        return write

    def _load(self, index: int) -> Step:
        """The scalar cache is only read, so an address there has the same words each time."""
        send = self._instructions[index]
        is_constant = send.message and send.message.block and send.message.access is Access.LOAD
        is_constant = is_constant and not re.search("glc|dlc|scope", send.text)
        if not (locator := self.locator(index) if is_constant else None):
            return self._opaque(index)

        def step() -> None:
            addresses = locator.addresses()
            for at, (register, _) in enumerate(send.writes):
                self.put(register, self._worlds.word_at(addresses + np.uint32(4 * at)))

        return step

    def _opaque(self, index: int) -> Step:
        """Its results are only known to be uniform, if its sources are."""
        instruction = self._instructions[index]
        reads: Footprint = tuple(each for each in instruction.reads if each[0] < RegisterFile.ACCUMULATOR)
        sources = [self._word_reader(register, index) for register, _ in reads]
        is_by_lane = _is_by_lane(instruction)
        # A write of half a register keeps the other half.
        kept = [register for register, mask in instruction.writes if mask & 15 != 15]

        def step() -> None:
            values = [read() for read in sources] + list(map(self.get, kept))
            is_shared = not is_by_lane and all(map(is_uniform, values))
            for register, _ in instruction.writes:
                self.put(register, self._worlds.unknown(1 if is_shared else self._columns(register)))

        return step


def _is_by_lane(instruction: Instruction) -> bool:
    if message := instruction.message:
        return message.access is not Access.LOAD or message.space.value in ("scratch", "unknown")
    # A scalar source that is not broadcast is a mask.
    return bool(
        _BY_PLACE_IN_THE_WAVE.match(instruction.opcode) or re.search("dpp|cndmask|div_fmas", instruction.text)
    ) or any(
        each.per_lane_immediate
        or (each.footprint and each.footprint[0][0] >= RegisterFile.ACCUMULATOR and not each.broadcast)
        for each in instruction.sources
    )


def _selecting(read: Read, bits: int, part: int) -> Read:
    return lambda: read() >> bits * part & (1 << bits) - 1


def _unpacked(masks: Array) -> Mask:
    return np.unpackbits(np.ascontiguousarray(masks).view(np.uint8), axis=1, bitorder="little").view(bool)


def _packed(flags: Mask) -> Array:
    packed = np.ascontiguousarray(np.packbits(flags, axis=1, bitorder="little"))
    return packed.view(f"u{packed.shape[1]}")


THREAD = AmdThread
