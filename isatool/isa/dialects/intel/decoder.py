"""One statement to one instruction, with all that it reads and writes, spelled out or not."""

import re
from functools import cache

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.intel.forms import READS_ACCUMULATOR, WRITES_ACCUMULATOR, Form, read_form
from isatool.isa.dialects.intel.operands import TYPE_BITS, type_bytes
from isatool.isa.dialects.intel.options import Options
from isatool.isa.dialects.intel.sends import ADDRESS, Constants, fill_send
from isatool.isa.dialects.intel.syntax import Syntax
from isatool.isa.footprints import merged, span
from isatool.isa.model import Footprint, Instruction, Kind, Operand, RegisterFile, Sync, file_of
from isatool.isa.patterns import pattern

_REMARK = pattern(r"/\*[^*]*+\*/")
_WORD = pattern(r"Half Float IMM|(?:[^ \[]|\[[^\]]*+\]?)++")
_TARGET = pattern(
    r"(?:[jJuU][iI][pP]: ?)?(-?(?:0x[\da-fA-F]{1,8}|\d{1,9})(?=D?$|:d$)"
    r"|(?!r\d+(?:\.\d+)?$)[A-Za-z_$.][\w$.]*$)"
)
_TOKEN_LIST = pattern(r"\(((?:\$\d\d?,? ?)*)\)")
_SHAPE = pattern(r"([1248])x([1-8])")


_MAX_KNOWN = 1 << 15


@cache
def _known_lines(syntax: Syntax, register_bytes: int) -> dict[str, Instruction]:
    """Returns the instructions that depend on nothing but their text. Two lines in five are repeats."""
    return {}


class Decoder:
    """Decodes the statements of one program, in order."""

    def __init__(self, syntax: Syntax, register_bytes: int) -> None:
        self._syntax = syntax
        self._size = register_bytes
        self._constants = Constants()
        self._known = _known_lines(syntax, register_bytes)
        if len(self._known) > _MAX_KNOWN:
            self._known.clear()
        self.jumps: dict[int, list[str]] = {}
        """For the line of each branch, its targets as written: JIP, then UIP."""

    def decode(self, line: int, last_line: int, head: str, text: str) -> Instruction:
        """Most of the time that reading takes is spent here, so the common cases run straight through."""
        code, _, comment = text.partition("//")
        if known := self._known.get(code):
            return known.copy_at(line, last_line, text)
        operands, brace, inside = code[len(head) :].partition("{")
        form, options = read_form(self._syntax, self._size, head, brace + inside)
        opcode, kind, count, width, offset, unmasked, guarded, condition, reads, writes, special, read, _ = (
            form
        )
        destination, sync = None, options.sync
        sources: tuple[Operand, ...] = ()
        if count:
            words = operands.split()
            if len(words) != count:
                words = _without_null_source(_words(operands), count)
            destination = read(words[0])
            for word in words[1:]:
                source = read(word)
                sources += (source,)
                reads += source.footprint
            if len(reads) > 1:
                reads = merged(reads)
            written = destination.footprint
            writes = merged(written + writes) if writes else written
            if not written or destination.modifier or written[0][0] >= ADDRESS:
                special = special or not destination.text.startswith("null")
        elif not special:
            reads, sync = self._waits(form, sync, operands.strip("; "))
        instruction = Instruction(
            line, last_line, text, opcode, kind, width, destination, sources, reads, writes, sync, None,
            offset, unmasked, guarded, condition,
        )  # fmt: skip
        if not special:
            self._known[code] = instruction.copy_at(0, 0, "")
        elif destination:
            self._decode_irregular(instruction, destination, form, options)
        elif kind is Kind.SEND:
            send = self._syntax.send(form.head, operands, comment)
            fill_send(instruction, send, options.end_of_thread, self._size, self._constants)
            # What the address and scalar registers hold depends on the lines before.
            if not instruction.reads or max(instruction.reads)[0] < ADDRESS:
                self._known[code] = instruction.copy_at(0, 0, "")
        else:
            self._decode_branch(instruction, form, operands)
        return instruction

    def _decode_irregular(
        self, instruction: Instruction, result: Operand, form: Form, options: Options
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
        if form.opcode in READS_ACCUMULATOR:
            reads += accumulator
        if form.opcode in WRITES_ACCUMULATOR or options.writes_accumulator:
            writes += accumulator
        instruction.destination, instruction.sources = result, sources
        instruction.reads, instruction.writes = merged(reads), merged(writes)

    def _resized(
        self, form: Form, result: Operand, sources: tuple[Operand, ...]
    ) -> tuple[Operand, tuple[Operand, ...]]:
        """Some instructions touch more than their regions say."""
        if form.kind is Kind.MATRIX:
            lengths = _matrix_bytes(form, result, sources)
            tiles = [self._stretched(*each) for each in zip((result, *sources), lengths, strict=True)]
            return tiles[0], tuple(replace(tile, broadcast=False) for tile in tiles[1:])
        if form.opcode == "pln":
            return result, (self._stretched(sources[0], 16), self._stretched(sources[1], 8 * form.width))
        if form.opcode in ("mullh", "math.intdivmod"):
            # The second half of the result follows the first, in registers of its own.
            second = tuple((register + len(result.footprint), mask) for register, mask in result.footprint)
            return replace(result, footprint=result.footprint + second), sources
        return result, sources

    def _stretched(self, operand: Operand, length: int) -> Operand:
        if not operand.footprint or operand.indirect:
            return operand
        register, mask = operand.footprint[0]
        return replace(operand, footprint=span(register, (mask & -mask).bit_length() - 1, length, self._size))

    def _decode_branch(self, instruction: Instruction, form: Form, operands: str) -> None:
        words = [word for word in _words(operands) if word not in ("JIP:", "UIP:")]
        calls = instruction.opcode in ("call", "calla")
        if not words[calls:]:
            raise Garbled(operands)
        if calls:
            # A call saves two dwords, the return address and the mask of lanes; ret reads them.
            instruction.destination = self._stretched(form.read_operand(words[0]), 8)
            instruction.writes = instruction.destination.footprint
        targets = self.jumps[instruction.line] = []
        for word in words[calls:]:
            if instruction.opcode != "ret" and (target := _TARGET.match(word)):
                targets.append(target[1])
                continue
            source = form.read_operand(word)
            instruction.sources += (self._stretched(source, 8) if instruction.opcode == "ret" else source,)
            instruction.reads = merged(instruction.reads + instruction.sources[-1].footprint)
        instruction.falls_through = instruction.predicated or instruction.opcode not in ("jmpi", "ret")

    def _waits(self, form: Form, sync: Sync, operand: str) -> tuple[Footprint, Sync]:
        listed = _TOKEN_LIST.fullmatch(operand)
        source = form.read_operand(operand) if operand and not listed else None
        reads = merged(form.flags_read + source.footprint) if source else form.flags_read
        if form.opcode not in ("sync.allwr", "sync.allrd"):
            return reads, sync
        if listed:
            tokens = tuple(map(int, re.findall(r"\d+", listed[1])))
        elif source and source.immediate and source.immediate.isdigit():
            tokens = tuple(token for token in range(32) if int(source.immediate) >> token & 1)
        else:
            tokens = tuple(range(self._size // 2))  # All: 16, or 32 where registers have 64 bytes.
        if form.opcode == "sync.allwr":
            return reads, sync._replace(waits_for_results=tokens)
        return reads, sync._replace(waits_for_sources=tokens)


def _words(operands: str) -> list[str]:
    """Splits at spaces outside brackets, and drops Mesa's remarks on the values of floats."""
    return _WORD.findall(_REMARK.sub(" ", operands))


def _without_null_source(words: list[str], count: int) -> list[str]:
    """One-source math and movi may be printed with a null second source."""
    if len(words) != count + (len(words) > count and words[-1].startswith("null")):
        raise Garbled(words)
    return words[:count]


def _matrix_bytes(form: Form, result: Operand, sources: tuple[Operand, ...]) -> tuple[int, int, int, int]:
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
