"""Mesa's syntax up to 26.1: `mad(16) g69<1>F g123<8,8,1>F ... { align1 1H @4 };`."""

from functools import lru_cache

from msgspec.structs import replace

from isatool.isa.dialect import Dialect, Garbled, Hints, Section
from isatool.isa.dialects.intel import operands
from isatool.isa.dialects.intel.mesa_program import OPENING, read_mesa_program
from isatool.isa.dialects.intel.operands import PACKED, Region
from isatool.isa.dialects.intel.operations import operation
from isatool.isa.dialects.intel.syntax import (
    NO_PAYLOAD,
    AddressRegister,
    Descriptors,
    Head,
    Payload,
    Send,
    Syntax,
)
from isatool.isa.dialects.intel.vocabulary import VOCABULARY
from isatool.isa.model import Instruction, Operand, Program
from isatool.isa.patterns import pattern

_INSTRUCTION = pattern(
    r"(?:\([-+]f[\w.]{1,12}\) )?(?:(?:math(?:\.sat)? |sync )?[a-z][\w.]{1,30}+"
    r"(?:\[[^\]]{1,80}\][\w.]{0,20})?\(\d\d?\)(?= (?!r\d))|nop(?= ?;))"
)
_HEAD = pattern(
    r"(?:\([-+](?P<flag>f\d(?:\.\d)?)(?:\.(?P<control>(?:any|all)(?:v|(?:2|4|8|16|32)h)?|[xyzw]))?\) )?"
    r"(?P<name>\w+)(?P<saturate>\.sat)?(?: (?P<function>\w+)|\.(?P<shape>\dx\d)|\[[^\]]*\])?"
    r"(?:\.(?P<condition>n?z|[gl]e?|ne|[eoru])(?:\.(?P<sets>f\d(?:\.\d)?))?)?(?:\((?P<width>\d+)\))?"
)
_CONDITIONS = {"z": "eq", "e": "eq", "nz": "ne", "g": "gt", "l": "lt", "o": "ov", "u": "un"}
_REGISTER = pattern(
    r"(?P<modifier>[-~]?(?:\(abs\))?)"
    r"(?:(?P<name>[a-z]+\d{0,3})(?:\.(?P<sub>\d\d?))?|g\[a0(?:\.(?P<word>\d\d?))?(?: -?\d+)?\])"
    r"(?:<(?P<vertical>\d\d?|VxH)(?:,(?P<width>\d\d?),(?P<horizontal>\d))?>)?(?:\.[xyzw]{0,4})?(?P<type>[A-Z]{1,2}8?)?"
)
# Hexadecimal digits are lower case, which tells them from the types D and F.
_IMMEDIATE = pattern(r"(0x[\da-f]{1,16}|-?[\d.]{1,30}(?:e[-+]?\d+)?|-?inf|-?nan)([A-Z]{1,2})")
_PAYLOAD = pattern(
    r"(?:null|g(\d{1,3})|(?:r\[)?s0(?:\.(\d\d?))?\]?)(?:\.\d+)?(?:<[\d,]+>)?(?:\.[xyzw]+)?[A-Z]{0,2}"
)
_DESCRIPTOR = pattern(r"(0x[\da-f]{1,16})(?:UD)?|a0(?:\.(\d))?<[\d,]+>UD")
_SEND = pattern(
    r" ([gn]\S*+) ([gnsr]\S*+)(?: (g\d\S*+|null\S*+))?(?: (?P<descriptor>[0a][x0]\S*+))?(?: ([0a][x0]\S*+))?"
    r"(?: (?P<unit>[a-z][\w/: ]{1,20}?) MsgDesc:(.*+)|[ ;]*)"
)
_LENGTH = pattern(r"\b(mlen|ex_mlen|rlen|src1_len)(?: =)? (\d\d?)\b")
_UNITS = {
    "sampler": "smpl",
    "gateway": "gtwy",
    "thread_spawner": "ts",
    "dp_sampler": "dc2",
    "render": "rc",
    "const": "dcro",
    "data": "dc0",
    "dp data 1": "dc1",
    "rt accel": "rta",
    "pixel interp": "pi",
    "hdc0": "dc0",
    "hdc1": "dc1",
    "hdc2": "dc2",
    "hdc:ro": "dcro",
    "ts/btd": "ts",
}
_FIRST_NUMBERS = {"a": 16, "acc": 32, "f": 48, "mask": 64, "s": 96, "sr": 112}
# The type NF is that of a true accumulator.
_MISNAMED = pattern(rf"(null|{'|'.join(_FIRST_NUMBERS)})((?<=null)|\d+)((?:\.\d+)?<\d>(?!NF)[A-Z]+)")
_WRAPPED = pattern(
    r"[^;]*(?:MsgDesc|\} ?;|\b(?:mlen|rlen|\w+_len)\b)|-?(?:g\d+|null|a0)\S*[A-Z]\b|0x[\da-f]|\{"
)


def _continues(instruction: str, line: str) -> bool:
    return not instruction.endswith((";", "}")) and bool(_WRAPPED.match(line))


def _read_head(text: str) -> Head:
    parts = _HEAD.fullmatch(text)
    if not parts:
        raise Garbled(text)
    condition = parts["condition"] or ""
    return Head(
        mnemonic=f"{parts['name']}.{parts['function']}" if parts["function"] else parts["name"],
        suffix=parts["shape"] or "",
        width=int(parts["width"] or 1),
        predicate=parts["flag"] or "",
        predicate_control=parts["control"] or "",
        condition=_CONDITIONS.get(condition, condition),
        condition_flag=parts["sets"] or "",
        saturate=bool(parts["saturate"]),
    )


def _read_operand(lanes: int, size: int, text: str) -> Operand:
    if text == "Half Float IMM":
        return Operand(text, (), "f16", immediate="?")  # Mesa 22.3 does not print the value.
    parts = _REGISTER.fullmatch(text.replace("ARF", "g"))
    if not parts or parts["name"] in ("inf", "nan"):
        value = _IMMEDIATE.fullmatch(text)
        if not value:
            raise Garbled(text)
        return operands.immediate(text, value[1], value[2].lower())
    modifier, name, sub, word, vertical, width, horizontal, letters = parts.groups()
    # Only ip and tdr0 are printed with no type.
    type_name = operands.type_named(letters.lower() if letters else "ud" if name in ("ip", "tdr0") else "")
    region = PACKED
    if vertical:
        region = Region(None if vertical == "VxH" else int(vertical), int(width or 1), int(horizontal or 0))
    modifier = modifier.replace("(abs)", "abs")
    if name is None:
        return operands.indirect(text, int(word or 0), region, type_name, modifier, lanes)
    offset = int(sub) * operands.type_bytes(type_name) if sub else 0
    return operands.direct(text, name, offset, region, type_name, modifier, lanes, size)


def _read_send(head: Head, text: str, comment: str) -> Send:
    """`dst src0 src1 desc ex_desc`, with no src1 in a gather, or `dst src0 desc`; then `unit MsgDesc:`."""
    parts = _SEND.fullmatch(text)
    if not parts or not (parts["descriptor"] or parts["unit"]):
        raise Garbled(text)
    result, first, second, descriptor, extended, unit, description = parts.groups()
    # The description repeats the lengths in the descriptors, and is all there is when these are not numbers.
    numeric = descriptor and extended and descriptor[0] == extended[0] == "0"
    lengths = {} if numeric else dict(_LENGTH.findall(description or ""))
    return Send(
        Descriptors(
            _UNITS.get(unit, unit),
            _read_descriptor(descriptor),
            _read_descriptor(extended if second or "s0" in first else None),
        ),
        _read_payload(result, lengths.get("rlen")),
        _read_payload(first, lengths.get("mlen")),
        _read_payload(second, lengths.get("ex_mlen", lengths.get("src1_len"))) if second else NO_PAYLOAD,
    )


@lru_cache(maxsize=1 << 13)
def _read_payload(text: str, length: str | None) -> Payload:
    parts = _PAYLOAD.fullmatch(text)
    if not parts:
        raise Garbled(text)
    if text.startswith("null"):
        return NO_PAYLOAD
    gather = int(parts[2] or 0) if "s0" in text else None
    # Mesa prints a length of 0 for one that is in the address register.
    return Payload(text, int(parts[1]) if parts[1] else None, int(length or 0) or None, gather)


@lru_cache(maxsize=1 << 12)
def _read_descriptor(text: str | None) -> int | AddressRegister | None:
    if text is None:
        return None
    parts = _DESCRIPTOR.fullmatch(text)
    if not parts:
        raise Garbled(text)
    return int(parts[1], 16) if parts[1] else AddressRegister(4 * int(parts[2] or 0))


_SYNTAX = Syntax(_read_head, _read_operand, _read_send, jumps_from_next=True)


def _parse(section: Section, hints: Hints) -> Program:
    program = read_mesa_program(section, _SYNTAX, hints)
    if program.generation == "gen11":
        for instruction in program.instructions:
            _mend_destination(instruction)
    return program


def _mend_destination(instruction: Instruction) -> None:
    """For Gen11, Mesa 25.0 prints the result of three sources as the special register of the same number.

    So g27 is `a11` and g80 is `ARF80`. All of g0 to g15 are `null`, and are then known only to be somewhere.
    """
    result = instruction.destination
    misnamed = _MISNAMED.fullmatch(result.text) if result and len(instruction.sources) == 3 else None
    if not result or not misnamed or (misnamed[1] == "null" and instruction.condition not in ("", "sat")):
        return
    if misnamed[1] == "null":
        mended = replace(result, indirect=True)
    else:
        number = _FIRST_NUMBERS[misnamed[1]] + int(misnamed[2])
        mended = replace(_read_operand(instruction.width, 32, f"g{number}{misnamed[3]}"), text=result.text)
    flags = tuple(pair for pair in instruction.writes if pair not in result.footprint)
    instruction.destination, instruction.writes = mended, mended.footprint + flags


DIALECT = Dialect(
    name="mesa",
    instruction=_INSTRUCTION,
    opening=OPENING,
    label=pattern(r"(LABEL\d+):$|START (B\d+)\b"),
    note=pattern(r"//|/\*|END B\d|illegal\(|ERROR: "),
    resembles=pattern(r"(?:\S+ ){0,3}\S*\b(?:g[\d.]+|null)<\d|.*(?:MsgDesc:|\{ align1)"),
    end_of_thread=pattern(r"\bEOT\b"),
    continues=_continues,
    parse=_parse,
    vocabulary=VOCABULARY,
    operation=operation,
)
