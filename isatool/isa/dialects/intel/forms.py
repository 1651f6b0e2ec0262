"""What an instruction's head and options say. Both repeat so much that each is worked out once."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.intel.opcodes import OPCODES, OTHER_SPELLINGS
from isatool.isa.dialects.intel.operands import MAX_REGISTERS, flag_bits
from isatool.isa.dialects.intel.options import Options, read_options
from isatool.isa.dialects.intel.syntax import Head, Syntax
from isatool.isa.model import Footprint, Kind, Operand
from isatool.isa.patterns import pattern

READS_ACCUMULATOR = ("mac", "mach", "macl")
WRITES_ACCUMULATOR = ("mach", "macl", "addc", "subb")
_IRREGULAR = (*READS_ACCUMULATOR, *WRITES_ACCUMULATOR, "dpas", "dpasw", "pln", "mullh", "math.intdivmod")
_LOGIC = ("and", "or", "xor", "not")
_COMPUTING = (Kind.ARITHMETIC, Kind.MAD, Kind.MATH, Kind.MATRIX, Kind.MOVE)
_GENERAL_REGISTER = pattern(r"(-?[rg])([1-9][0-9]{0,2})((?!\d).*)")
_WIDTHS = (1, 2, 4, 8, 16, 32)


class Form(NamedTuple):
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
    special: bool
    """It is a send or a branch, or touches more than its operands' regions."""
    read_operand: Callable[[str], Operand]
    head: Head


@lru_cache(maxsize=1 << 14)
def read_form(syntax: Syntax, size: int, head: str, options_text: str) -> tuple[Form, Options]:
    options = read_options(options_text)
    return _form(
        syntax, size, head, options.lane_offset, options.all_lanes, options.writes_accumulator
    ), options


@lru_cache(maxsize=1 << 12)
def _form(
    syntax: Syntax, size: int, text: str, lane_offset: int, all_lanes: bool, writes_accumulator: bool
) -> Form:
    head = syntax.head(text)
    opcode = OTHER_SPELLINGS.get(head.mnemonic, head.mnemonic)
    if opcode not in OPCODES or head.width not in _WIDTHS:
        raise Garbled(opcode)
    kind, sources, _ = OPCODES[opcode]
    # Mesa gives a sync the lane offset of the next instruction, to no effect.
    offset = 0 if kind is Kind.WAIT else head.lane_offset or lane_offset
    # The condition of sel and csel picks a source and leaves the flag alone, though IGA's syntax names one.
    sets_flag = head.condition_flag and opcode not in ("sel", "csel")
    flags_read = (
        flag_bits(head.predicate, offset, head.width, head.predicate_control) if head.predicate else ()
    )
    computes = kind in _COMPUTING
    return Form(
        opcode=opcode,
        kind=kind,
        operands=sources + 1 if computes else 0,
        width=head.width,
        lane_offset=offset,
        all_lanes=head.all_lanes or all_lanes,
        predicated=bool(head.predicate) and opcode != "sel",
        condition=".".join(filter(None, [head.condition, "sat" * head.saturate])),
        flags_read=flags_read,
        flags_written=flag_bits(head.condition_flag, offset, head.width) if sets_flag else (),
        special=kind in (Kind.SEND, Kind.BRANCH) or (computes and writes_accumulator) or opcode in _IRREGULAR,
        read_operand=_operand_reader(syntax, head.width if computes else 1, size, opcode in _LOGIC),
        head=head,
    )


@cache
def _operand_reader(syntax: Syntax, lanes: int, size: int, logical: bool) -> Callable[[str], Operand]:
    read = _plain_reader(syntax, lanes, size)

    @lru_cache(maxsize=1 << 12)
    def read_logical(text: str) -> Operand:
        """Here the negation bit inverts, which Mesa 26.2 alone prints as a minus."""
        operand = read(text)
        return replace(operand, modifier="~") if operand.modifier == "-" else operand

    return read_logical if logical else read


@cache
def _plain_reader(syntax: Syntax, lanes: int, size: int) -> Callable[[str], Operand]:
    @lru_cache(maxsize=1 << 14)
    def read(text: str) -> Operand:
        """Most operands differ only in their register's number, so each shape is parsed once, at r0."""
        general = _GENERAL_REGISTER.fullmatch(text)
        if not general or (number := int(general[2])) >= MAX_REGISTERS:
            return syntax.operand(lanes, size, text)
        shape = read(f"{general[1]}0{general[3]}")
        footprint = tuple([(register + number, mask) for register, mask in shape.footprint])
        return replace(shape, text=text, footprint=footprint)

    return read
