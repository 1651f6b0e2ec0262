"""One statement to one instruction, with all that it reads and writes, spelled out or not."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.intel.opcodes import OPCODES, OTHER_SPELLINGS
from isatool.isa.dialects.intel.operands import TYPE_BITS, flag_bits, type_bytes
from isatool.isa.dialects.intel.options import Options, read_options
from isatool.isa.dialects.intel.sends import ADDRESS, Constants, transfer_of
from isatool.isa.dialects.intel.syntax import Head, Syntax
from isatool.isa.footprints import merged, span
from isatool.isa.model import Footprint, Instruction, Kind, Operand, RegisterFile, file_of

_READS_ACCUMULATOR = ("mac", "mach", "macl")
_WRITES_ACCUMULATOR = ("mach", "macl", "addc", "subb")
_LOGIC = ("and", "or", "xor", "not")
_IRREGULAR = frozenset(
    [*_READS_ACCUMULATOR, *_WRITES_ACCUMULATOR, "dpas", "dpasw", "pln", "mullh", "math.intdivmod"]
)
_COMPUTING = frozenset([Kind.ARITHMETIC, Kind.MAD, Kind.MATH, Kind.MATRIX, Kind.MOVE])
_WIDTHS = (1, 2, 4, 8, 16, 32)

_REMARK = re.compile(r"/\*[^*]*+\*/")
_WORD = re.compile(r"Half Float IMM|(?:[^ \[]|\[[^\]]*+\]?)++")
_TARGET = re.compile(
    r"(?:[jJuU][iI][pP]: ?)?(-?(?:0x[\da-fA-F]{1,8}|\d{1,9})(?=D?$|:d$)"
    r"|(?!r\d+(?:\.\d+)?$)[A-Za-z_$.][\w$.]*$)"
)
_TOKEN_LIST = re.compile(r"\(((?:\$\d\d?,? ?)*)\)")
_SHAPE = re.compile(r"([1248])x([1-8])")


class _Form(NamedTuple):
    """All that instructions which differ only in their operands have in common."""

    opcode: str
    kind: Kind
    operands: int
    """How many, for an instruction that computes a result; otherwise 0."""
    width: int
    lane_offset: int
    all_lanes: bool
    predicated: bool
    condition: str
    flags_read: Footprint
    flags_written: Footprint
    irregular: bool
    head: Head


@lru_cache(maxsize=1 << 14)
def _read_form(read_head: Callable[[str], Head], head_text: str, options_text: str) -> tuple[_Form, Options]:
    options = read_options(options_text)
    form = _form_of(read_head, head_text, options.lane_offset, options.all_lanes, options.writes_accumulator)
    return form, options


@lru_cache(maxsize=4096)
def _form_of(
    read_head: Callable[[str], Head], text: str, lane_offset: int, all_lanes: bool, writes_accumulator: bool
) -> _Form:
    head = read_head(text)
    opcode = OTHER_SPELLINGS.get(head.mnemonic, head.mnemonic)
    if opcode not in OPCODES or head.width not in _WIDTHS:
        raise Garbled(opcode)
    kind, sources, _ = OPCODES[opcode]
    offset = head.lane_offset or lane_offset
    # The condition of sel and csel picks a source and leaves the flag alone, though IGA's syntax names one.
    sets_flag = head.condition_flag and opcode not in ("sel", "csel")
    return _Form(
        opcode=opcode,
        kind=kind,
        operands=sources + 1 if kind in _COMPUTING else 0,
        width=head.width,
        lane_offset=offset,
        all_lanes=head.all_lanes or all_lanes,
        predicated=bool(head.predicate) and opcode != "sel",
        condition=".".join(filter(None, [head.condition, "sat" * head.saturate])),
        flags_read=flag_bits(head.predicate, offset, head.width, head.predicate_control)
        if head.predicate
        else (),
        flags_written=flag_bits(head.condition_flag, offset, head.width) if sets_flag else (),
        irregular=writes_accumulator or opcode in _IRREGULAR,
        head=head,
    )


class Decoder:
    """Decodes the statements of one program, in order."""

    def __init__(self, syntax: Syntax, register_bytes: int) -> None:
        self._syntax = syntax
        self._size = register_bytes
        self._constants = Constants()
        self.jumps: dict[int, list[str]] = {}
        """For the line of each branch, its targets as written: JIP, then UIP."""

    def decode(self, line: int, last_line: int, head: str, text: str) -> Instruction:
        code, _, comment = text[len(head) :].partition("//")
        operands, brace, options_text = code.partition("{")
        form, options = _read_form(self._syntax.head, head, brace + options_text)
        opcode, kind, count, width, offset, all_lanes, predicated, condition, reads, writes, irregular, _ = (
            form
        )
        instruction = Instruction(
            line, last_line, text, opcode, kind, width, None, (), reads, writes, options.sync, None,
            offset, all_lanes, predicated, condition,
        )  # fmt: skip
        if not count:
            self._decode_other(instruction, form.head, options, operands, comment)
            return instruction

        words = operands.split()
        if len(words) != count:
            words = _without_null_source(_words(operands), count)
        operand, size = self._syntax.operand, self._size
        destination = operand(words[0], width, size)
        sources = []
        for word in words[1:]:
            source = operand(word, width, size)
            sources.append(source)
            reads += source.footprint
        instruction.destination, instruction.sources = destination, tuple(sources)
        instruction.reads = merged(reads) if len(reads) > 1 else reads
        written = destination.footprint
        instruction.writes = merged(written + writes) if writes else written
        if opcode in _LOGIC and "-" in operands:
            # On these the negation bit inverts, which Mesa 26.2 alone still prints as a minus.
            instruction.sources = tuple(
                each._replace(modifier=each.modifier.replace("-", "~")) for each in sources
            )
        if irregular or destination.modifier or not written or written[0][0] >= ADDRESS:
            self._decode_irregular(instruction, destination, form, options)
        return instruction

    def _decode_irregular(
        self, instruction: Instruction, result: Operand, form: _Form, options: Options
    ) -> None:
        if result.immediate is not None or result.broadcast or result.modifier not in ("", "sat"):
            raise Garbled(result.text)
        if result.modifier:
            instruction.condition = ".".join(filter(None, [form.condition, "sat"]))
        result, sources = self._resized(form, result, instruction.sources)
        reads = sum((source.footprint for source in sources), form.flags_read)
        writes = form.flags_written
        if result.indirect:
            reads += result.footprint
        elif result.footprint:
            writes += result.footprint
            if file_of(result.footprint[0][0]) in (RegisterFile.ADDRESS, RegisterFile.SCALAR):
                self._constants.note(instruction, result)
        # The implicit accumulator starts at acc0 whatever the lane offset, as in IGA's dependence analysis.
        accumulator = span(
            RegisterFile.ACCUMULATOR.value, 0, form.width * type_bytes(result.type), self._size
        )
        if form.opcode in _READS_ACCUMULATOR:
            reads += accumulator
        if form.opcode in _WRITES_ACCUMULATOR or options.writes_accumulator:
            writes += accumulator
        instruction.destination, instruction.sources = result, sources
        instruction.reads, instruction.writes = merged(reads), merged(writes)

    def _resized(
        self, form: _Form, result: Operand, sources: tuple[Operand, ...]
    ) -> tuple[Operand, tuple[Operand, ...]]:
        """Some instructions touch more than their regions say."""
        if form.kind is Kind.MATRIX:
            lengths = _matrix_bytes(form, result, sources)
            tiles = [self._stretched(*each) for each in zip((result, *sources), lengths, strict=True)]
            return tiles[0], tuple(tile._replace(broadcast=False) for tile in tiles[1:])
        if form.opcode == "pln":
            return result, (self._stretched(sources[0], 16), self._stretched(sources[1], 8 * form.width))
        if form.opcode in ("mullh", "math.intdivmod"):
            # The second half of the result follows the first, in registers of its own.
            second = tuple((register + len(result.footprint), mask) for register, mask in result.footprint)
            return result._replace(footprint=result.footprint + second), sources
        return result, sources

    def _stretched(self, operand: Operand, length: int) -> Operand:
        if not operand.footprint or operand.indirect:
            return operand
        register, mask = operand.footprint[0]
        return operand._replace(footprint=span(register, (mask & -mask).bit_length() - 1, length, self._size))

    def _decode_other(
        self, instruction: Instruction, head: Head, options: Options, operands: str, comment: str
    ) -> None:
        if instruction.kind is Kind.SEND:
            send = self._syntax.send(head, operands, comment)
            transfer = transfer_of(send, head.width, options.end_of_thread, self._size, self._constants)
            instruction.message, instruction.destination, instruction.sources, reads = transfer
            instruction.reads += reads
            instruction.writes = transfer.destination.footprint if transfer.destination else ()
            instruction.falls_through = not options.end_of_thread or instruction.predicated
        elif instruction.kind is Kind.BRANCH:
            self._decode_branch(instruction, operands)
        else:
            self._decode_wait(instruction, operands.strip("; "))

    def _decode_branch(self, instruction: Instruction, operands: str) -> None:
        words = [word for word in _words(operands) if word not in ("JIP:", "UIP:")]
        calls = instruction.opcode in ("call", "calla")
        if not words[calls:]:
            raise Garbled(operands)
        if calls:
            # A call saves two dwords, the return address and the mask of lanes; ret reads them.
            instruction.destination = self._stretched(self._syntax.operand(words[0], 1, self._size), 8)
            instruction.writes = instruction.destination.footprint
        targets = self.jumps[instruction.line] = []
        for word in words[calls:]:
            if instruction.opcode != "ret" and (target := _TARGET.match(word)):
                targets.append(target[1])
                continue
            source = self._syntax.operand(word, 1, self._size)
            instruction.sources += (self._stretched(source, 8) if instruction.opcode == "ret" else source,)
            instruction.reads = merged(instruction.reads + instruction.sources[-1].footprint)
        instruction.falls_through = instruction.predicated or instruction.opcode not in ("jmpi", "ret")

    def _decode_wait(self, instruction: Instruction, operand: str) -> None:
        # With no list, allrd and allwr wait for every token: 16, or 32 where registers have 64 bytes.
        tokens = tuple(range(self._size // 2))
        if listed := _TOKEN_LIST.fullmatch(operand):
            tokens = tuple(map(int, re.findall(r"\d+", listed[1])))
        elif operand:
            source = self._syntax.operand(operand, 1, self._size)
            instruction.reads = merged(instruction.reads + source.footprint)
            if source.immediate and source.immediate.isdigit():
                tokens = tuple(token for token in range(32) if int(source.immediate) >> token & 1)
        instruction.lane_offset = 0  # Mesa copies that of the next instruction, to no effect.
        if instruction.opcode == "sync.allwr":
            instruction.sync = instruction.sync._replace(waits_for_results=tokens)
        elif instruction.opcode == "sync.allrd":
            instruction.sync = instruction.sync._replace(waits_for_sources=tokens)


def _words(operands: str) -> list[str]:
    """Splits at spaces outside brackets, and drops Mesa's remarks on the values of floats."""
    return _WORD.findall(_REMARK.sub(" ", operands))


def _without_null_source(words: list[str], count: int) -> list[str]:
    """One-source math and movi may be printed with a null second source."""
    if len(words) != count + (len(words) > count and words[-1].startswith("null")):
        raise Garbled(words)
    return words[:count]


def _matrix_bytes(form: _Form, result: Operand, sources: tuple[Operand, ...]) -> tuple[int, int, int, int]:
    """Bytes in the result and each source of a dpas, which takes one dword of each factor for each step."""
    shape = _SHAPE.fullmatch(form.head.suffix)
    if not shape:
        raise Garbled(form.head.suffix)
    depth, rows = int(shape[1]), int(shape[2])
    sums, addend, first, second = (TYPE_BITS[operand.type] for operand in (result, *sources))
    terms = depth * min(32 // max(first, second), 8)
    own_rows = (rows + 1) // 2 if form.opcode == "dpasw" else rows
    cells = rows * form.width
    return (
        cells * sums // 8,
        cells * addend // 8,
        terms * form.width * first // 8,
        terms * own_rows * second // 8,
    )
