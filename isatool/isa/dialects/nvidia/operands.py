"""SASS operands. A register holds 32 bits for each of a warp's lanes; wider values take several."""

import re
from functools import lru_cache

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.nvidia.vocabulary import FILES
from isatool.isa.model import Footprint, Operand

LANES = 32
REGISTER_BYTES = 4 * LANES

_MASKS = {"R": (1 << REGISTER_BYTES) - 1, "UR": 15, "P": 15, "UP": 15}
_REGISTER = re.compile(r"([-~!]?\|?)(U?R|U?P)(\d{1,3}|[ZTR])((?:\.\w+|\|)*)")
_NUMBER = re.compile(r"[-+]?(?:(0x[\da-f]{1,16})|[\d.]{1,60}(?:e[-+]?\d{1,3})?|INF|[QS]NAN)")
_CONSTANT = re.compile(r"([-~]?\|?)cx?\[(\w+|`[^\]]+)\] ?\[([-+\w.]+|[\w+]*`[^\]]+)\](?:\.\w+|\|)*")
_ADDRESS = re.compile(r"(?:(g?desc)\[(UR\d{1,3})\](?:\.\w+)*)?(?:\[([-+\w.]+|[\w.+]*`\([^\]]*)\])?")
_TERM = re.compile(r"\b(U?R)(\d{1,3})\b((?:\.\w+)*)")
_SAME_IN_ALL_LANES = ("SR_CTAID", "SR_Cga", "SR_SWIN", "SR_LWIN", "SR_SMEMSZ", "SR_CLOCK", "SR_GLOBALTIMER")
# Labels and relocations, barriers, the return address, and the shapes and channels of images.
_NAME = re.compile(
    r"`\(.*\)|32@(?:lo|hi)\(.*\)|(?:S?B|gsb)\d\d?|[123]D|Rpc\.\w+"
    r"|(?!U?[RP]\d)[A-Z][A-Z\d_.]*|\{[\d,]*\}"
)


def registers(file: str, first: int, count: int) -> Footprint:
    numbers = FILES[file][first : first + count]
    if len(numbers) < count:
        raise Garbled(f"{file}{first}")
    return tuple((number, _MASKS[file]) for number in numbers)


def is_predicate(text: str) -> bool:
    return text.lstrip("!U")[:1] == "P"


@lru_cache(maxsize=1 << 16)
def read_operand(text: str, type: str, count: int) -> Operand:
    """`count` is how many registers the opcode takes in this place."""
    if register := _REGISTER.fullmatch(text):
        return _read_register(text, type, count, *register.groups())
    if number := _NUMBER.fullmatch(text):
        value = str(int(text, 16)) if number[1] else text.lstrip("+").lower()
        return Operand(text, (), type, immediate=value)
    if constant := _CONSTANT.fullmatch(text):
        bank, index = _terms(constant[2], 1, 2), _terms(constant[3], 1, 1)
        same = not any(register in FILES["R"] for register, _ in index)
        return Operand(text, bank + index, type, broadcast=same, modifier=constant[1])
    if text.startswith("SR"):
        if text == "SRZ":
            return Operand(text, (), type, immediate="0")
        same = text.startswith(_SAME_IN_ALL_LANES)
        return Operand(text, (), type, broadcast=same, per_lane_immediate=not same)
    if _NAME.fullmatch(text):
        return Operand(text, (), "")
    if "[" in text:
        lanes, base = read_address(text, count, count)
        return replace(lanes, footprint=lanes.footprint + base.footprint)
    raise Garbled(text)


def _read_register(text: str, type: str, count: int, sign: str, file: str, number: str, tail: str) -> Operand:
    predicate = file.endswith("P")
    if number.isdecimal():
        wide = count == 1 and (".64" in tail or ".F32x2" in tail)
        footprint = registers(file, int(number), 1 if predicate else 2 if wide else count)
    elif predicate == (number == "Z"):
        raise Garbled(text)
    elif predicate:
        footprint = registers(file, 0, len(FILES[file])) if number == "R" else ()
    else:
        return Operand(text, (), type, immediate="0")
    paired = type == "f16" and "H0_H0" not in tail and "H1_H1" not in tail
    uniform = file[0] == "U"
    return Operand(text, footprint, "" if predicate else type, uniform, modifier=sign, paired=paired)


@lru_cache(maxsize=1 << 14)
def read_address(text: str, per_lane: int, uniform: int) -> tuple[Operand, Operand]:
    """Returns the per-lane and the uniform part of an address. The counts are of registers."""
    address = _ADDRESS.fullmatch(text)
    if not address:
        raise Garbled(text)
    terms = _terms(address[3] or "", per_lane, uniform)
    lanes = tuple(piece for piece in terms if piece[0] in FILES["R"])
    base = _terms(address[2] or "", 1, 4 if address[1] == "gdesc" else 2)
    base += tuple(piece for piece in terms if piece not in lanes + base)
    if not lanes:
        return Operand(text, base, "u32", broadcast=True), Operand("", (), "")
    return Operand(text, lanes, "u32"), Operand("", base, "u32", broadcast=True)


def _terms(text: str, per_lane: int, uniform: int) -> Footprint:
    found: Footprint = ()
    for file, number, tail in _TERM.findall(text):
        count = 2 if ".64" in tail else 1 if ".U32" in tail else per_lane if file == "R" else uniform
        found += registers(file, int(number), count)
    return found
