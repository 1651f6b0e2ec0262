"""NVIDIA's SASS from sm_70 on, as nvdisasm and cuobjdump print it: `/*0070*/ @P0 LDG.E R5, [R4.64] ;`."""

from isatool.isa.dialect import Dialect, Hints, Section
from isatool.isa.dialects.nvidia.operations import operation
from isatool.isa.dialects.nvidia.vocabulary import VOCABULARY
from isatool.isa.model import Program
from isatool.isa.patterns import pattern

_ENCODING = "/* 0x"
_ADDRESS = r"/\*[0-9a-f]{4,8}\*/ "
_GUARD = r"(?:@!?U?P[0-6T] )?"
_MODIFIERS = r"(?:\.\w++)*+"
# With no address, as profilers show it, capitals alone could be prose.
_BARE = (
    rf"[A-Z][A-Z\d_]++{_MODIFIERS} (?:(?:U?R(?:\d++|Z)|U?P[\dTR]|S?B\d++),|(?:desc)?\[U?R)"
    rf"|(?:EXIT|NOP|YIELD|ERRBAR|LDGDEPBAR|UTMACMDFLUSH|(?:MEMBAR|CCTL)(?=\.)){_MODIFIERS}(?: ?;|$)"
    rf"|(?:BRA|BAR|BSYNC|BREAK|CALL|RET|WARPSYNC){_MODIFIERS} (?:0x|`|[BR]\d)"
)


def _parse(section: Section, hints: Hints) -> Program:
    from isatool.isa.dialects.nvidia.program import read_program

    return read_program(section, hints)


def _continues(text: str, rest: str) -> bool:
    """The second half of an encoding has a line of its own."""
    return rest.startswith(_ENCODING) and text.count(_ENCODING) == 1


DIALECT = Dialect(
    name="sass",
    instruction=pattern(rf"{_ADDRESS}{_GUARD}[A-Z]|{_GUARD}(?:{_BARE})"),
    opening=pattern(r"Function : |//-{5,} \.text\.|\.section \.text\."),
    label=pattern(r"([\w.$]+):(?: //.*)?$"),
    note=pattern(r"//|\.[a-z]+(?: |$)"),
    resembles=pattern(rf"{_GUARD}[A-Z][A-Z\d_]++{_MODIFIERS} .*(?:;|\bU?R\d)"),
    end_of_thread=pattern(r"(?:^|\*/ )(?:EXIT|RET)\b"),
    continues=_continues,
    parse=_parse,
    vocabulary=VOCABULARY,
    operation=operation,
    second_lines=(_ENCODING,),
)
