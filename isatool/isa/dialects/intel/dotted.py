"""The grammar that IGA and Mesa 26.2 share: `(W&f0.0) add.sat (16|M0) (lt)f0.0 r1.0<1>:f ...`."""

from functools import lru_cache

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.intel import lsc, operands
from isatool.isa.dialects.intel.operands import PACKED, Region
from isatool.isa.dialects.intel.syntax import NO_PAYLOAD, AddressRegister, Descriptors, Head, Payload, Send
from isatool.isa.model import Operand
from isatool.isa.patterns import pattern

PREDICATE = r"(?:\([Wf~][\w&~.]{0,24}\) ?)?"
MNEMONIC = r"[a-z][\w.]{1,60}+(?:\[[^ ]{1,40}|\([^ ]{1,80}(?= \())?"
CONDITION = r"(?: \([a-z]{2}\)f\d\.\d)?+"
LABEL = pattern(r"([A-Za-z_$.][\w$.]*):(?: ?//.*)?$")
RESEMBLES = pattern(
    r"(?:\S+ ){0,2}\S*\(\d+(?:\|M\d+)?\) (?:\S+ )?\S*\b(?:r\d|null|acc\d)"
    r"|(?:\S+ ){0,3}\S*r\d+\.\d+<\d"
)
END_OF_THREAD = pattern(r"\bEOT\b")

_HEAD = pattern(
    r"(?:\((?P<all>W)?&?(?:~?(?P<flag>f\d\.\d)"
    r"(?:\.(?P<control>(?:any|all)(?:v|(?:2|4|8|16|32)h)?|[xyzw]))?)?\) ?)?"
    r"(?P<name>[^ ]+?)(?: ?\((?P<width>\d+)(?:\|M(?P<offset>\d+))?\))?"
    r"(?: \((?P<condition>\w\w)\)(?P<sets>f\d\.\d))?"
)
_REGISTER = pattern(
    r"(?P<modifier>[-~]?(?:\(abs\)|\(sat\))?)"
    r"(?:(?P<name>[a-z]+\d{0,3})(?:\.(?P<sub>\d\d?))?(?:\.(?:mme\d|nomme|acc\d|noacc))?"
    r"|r\[a0(?:\.(?P<word>\d\d?))?(?: ?[-+,] ?-?\w+)?\])"
    r"(?:<(?P<region>[\d;,VxH]{1,9})>)?(?:\.(?P<swizzle>[xyzwr]{0,4}))?(?::(?P<type>\w+))?"
)
_IMMEDIATE = pattern(r"(-?(?:\d[\w.+-]{0,40}|inf|[qs]?nan(?:\(\w+\))?))(?::(\w+))?")
_REGION = pattern(r"(\d\d?)(?:;(\d\d?))?|(?:(\d\d?);|VxH;)?(\d\d?),(\d)")
_PAYLOAD = pattern(r"(?:null|r(\d{1,3})|r\[s0\.(\d\d?)\])(?:\.\d+)?(?:<[\d;,]+>)?(?::(\d\d?)|:[a-z]+)?")
_DESCRIPTOR = pattern(r"(0x[\dA-Fa-f]{1,16}|\d{1,10})|(?:(0x[\dA-Fa-f]{1,8}):)?a0\.(\d\d?)")
_LENGTHS = pattern(r"wr:(\d\d?)h?(?:\+(\d\d?))?[^,]{0,8}, rd:(\d\d?)\b")
_WRAPPED = pattern(r"\{|0x[\dA-Fa-f]|[-~]?(?:r\d+|null|acc\d|a0)(?:[.<:]\S| \{|$)|\S*:\w\w?(?: \{|$)")
_MESSAGE_MNEMONIC = pattern(r"(?:load|store|atomic|fence|read_state)")
_UNIT_SPELLINGS = {
    "hdc0": "dc0",
    "hdc1": "dc1",
    "hdc2": "dc2",
    "hdc_ro": "dcro",
    "rtaccel": "rta",
    "render": "rc",
}


def continues(instruction: str, line: str) -> bool:
    """Mail and terminals wrap long lines."""
    if "//" in instruction or instruction.endswith("}"):
        return False
    closes_options = "{" in instruction and line.partition("//")[0].rstrip().endswith("}")
    return closes_options or bool(_WRAPPED.match(line))


def read_head(text: str) -> Head:
    parts = _HEAD.fullmatch(text)
    if not parts:
        raise Garbled(text)
    name = parts["name"].removesuffix(".sat")
    mnemonic, _, suffix = name.partition(".")
    if mnemonic in ("math", "sync"):
        mnemonic, suffix = name, ""
    elif _MESSAGE_MNEMONIC.match(mnemonic):
        mnemonic, suffix = "send", name
    return Head(
        mnemonic=mnemonic,
        suffix=suffix,
        width=int(parts["width"] or 1),
        lane_offset=int(parts["offset"] or 0),
        all_lanes=bool(parts["all"]),
        predicate=parts["flag"] or "",
        predicate_control=parts["control"] or "",
        condition=parts["condition"] or "",
        condition_flag=parts["sets"] or "",
        saturate=name != parts["name"],
    )


def read_operand(subregister_bytes: dict[str, int], lanes: int, size: int, text: str) -> Operand:
    """`subregister_bytes` has the files whose subregisters are not counted in the operand's own type."""
    if text[0] != "r" and (value := _IMMEDIATE.fullmatch(text)):
        return operands.immediate(text, value[1], value[2] or "ud")
    parts = _REGISTER.fullmatch(text)
    if not parts:
        raise Garbled(text)
    modifier, name, sub, word, region_text, swizzle, letters = parts.groups()
    type_name = operands.type_named(letters or "ud")
    region = Region(0, 1, 0) if swizzle == "r" else _region(region_text)
    modifier = modifier.replace("(", "").replace(")", "")
    if name is None:
        return operands.indirect(text, int(word or 0), region, type_name, modifier, lanes)
    offset = 0
    if sub:
        unit = subregister_bytes.get(name.rstrip("0123456789"))
        offset = int(sub) * unit if unit else int(sub) * operands.TYPE_BITS[type_name] // 8
    return operands.direct(text, name, offset, region, type_name, modifier, lanes, size)


@lru_cache(maxsize=256)
def _region(text: str | None) -> Region:
    if text is None:
        return PACKED
    parts = _REGION.fullmatch(text)
    if not parts:
        raise Garbled(text)
    stride, step, vertical, width, horizontal = (
        None if part is None else int(part) for part in parts.groups()
    )
    if stride is None:
        return Region(vertical, width or 0, horizontal or 0)
    if step is None:
        return Region(stride, 1, 0)
    # Three-source instructions leave the width out: `<8;1>` has rows of 8, and `<2;0>` rows of 1.
    return Region(stride, max(stride // step, 1) if step else 1, step)


@lru_cache(maxsize=1 << 13)
def read_payload(text: str, length: str | None = None) -> Payload:
    """`length` is that in a comment, which counts when the operand has none."""
    parts = _PAYLOAD.fullmatch(text)
    if not parts:
        raise Garbled(text)
    register, gather, stated = (
        None if part is None else int(part) for part in (parts[1], parts[2], parts[3] or length)
    )
    return NO_PAYLOAD if register is None and gather is None else Payload(text, register, stated, gather)


@lru_cache(maxsize=1 << 12)
def read_descriptor(text: str, address_unit: int) -> int | AddressRegister:
    """`address_unit` is the bytes in which a syntax counts the `2` of `a0.2`."""
    parts = _DESCRIPTOR.fullmatch(text)
    if not parts:
        raise Garbled(text)
    if parts[1]:
        return int(parts[1], 16 if "x" in parts[1] else 10)
    return AddressRegister(address_unit * int(parts[3]), int(parts[2] or "0", 16))


def read_raw_send(head: Head, words: list[str], comment: str, address_unit: int) -> Send:
    """`send.ugm dst src0 [src1] ex_desc desc`."""
    if len(words) not in (4, 5):
        raise Garbled(words)
    extended, descriptor = read_descriptor(words[-2], address_unit), read_descriptor(words[-1], address_unit)
    stated = None if isinstance(descriptor, int) and isinstance(extended, int) else _LENGTHS.search(comment)
    first, second, returned = stated.groups() if stated else (None, None, None)
    return Send(
        Descriptors(_UNIT_SPELLINGS.get(head.suffix, head.suffix) or None, descriptor, extended),
        read_payload(words[0], returned),
        read_payload(words[1], first),
        read_payload(words[2], second) if len(words) == 5 else NO_PAYLOAD,
    )


def spelled_send(
    mnemonic: str,
    surface: str | None,
    extended: int | AddressRegister | None,
    offset: str | None,
    payloads: list[Payload],
) -> Send:
    """A message that is written as `load.ugm.d32.a32`. `extended` is the index of a surface such as `bti`."""
    kind = lsc.Surface[(surface or "flat").upper()]
    unit, descriptor = lsc.encode_mnemonic(mnemonic, kind)
    if isinstance(extended, int):
        extended <<= 24 if kind is lsc.Surface.BTI else 11
    result, first, second = payloads
    return Send(
        Descriptors(unit, descriptor, extended, int(offset, 16) if offset else 0), result, first, second
    )
