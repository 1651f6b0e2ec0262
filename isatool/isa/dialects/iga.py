"""The syntax of Intel's assembler, which IGC dumps: `mad (16|M0) r2.0<1>:f r58.0<8;1>:f ... {Compacted}`."""

from functools import partial

from msgspec.structs import replace

from isatool.isa.dialect import Dialect, Garbled, Hints, Section
from isatool.isa.dialects.intel import dotted, lsc
from isatool.isa.dialects.intel.igc_program import OPENING, read_igc_program
from isatool.isa.dialects.intel.operations import operation
from isatool.isa.dialects.intel.syntax import NO_PAYLOAD, Descriptors, Head, Send, Syntax
from isatool.isa.dialects.intel.vocabulary import VOCABULARY
from isatool.isa.footprints import span
from isatool.isa.model import Program, RegisterFile
from isatool.isa.patterns import pattern

_INSTRUCTION = pattern(
    rf"{dotted.PREDICATE}(?:{dotted.MNEMONIC} ?"
    rf"(?:\(\d\d?\|M\d\d?\)|\(\d\d?\)(?={dotted.CONDITION} [^ <]*+<\d>:))"
    rf"{dotted.CONDITION}|(?:sync\.[a-z]+|jmpi|wait(?= n\d))(?= (?!\(\d))|nop(?= \{{| //|$))"
)
_ADDRESS = pattern(
    r"(?:(flat|bti|bss|ss)(?:\[([\w.]+)\])?)?\[(?:\w+\*)?(r\[s0\.\d\d?\](?::\d\d?)?|[\w:]+)"
    r"(?:([-+]0x[\dA-Fa-f]{1,8})|\+\([^)]*\))?\]"
)
_SCALAR = pattern(r"s0\.(\d\d?)")
_BYTES_RETURNED = pattern(r"rd:(\d{1,4}) B")
_SENDG_REGISTER_BYTES = 64
_ADDRESS_UNIT = 4


def _read_send(head: Head, operands: str, comment: str) -> Send:
    words = operands.replace(", ", ",").replace(" + ", "+").replace(" - ", "-").split()
    if head.mnemonic.startswith("sendg"):
        return _read_sendg(head, words, comment)
    if "." not in head.suffix:
        return dotted.read_raw_send(head, words, comment, _ADDRESS_UNIT)
    # `load dst [address]`, `store [address] data` or `atomic dst [address] data`.
    if head.suffix.startswith("store"):
        words.insert(0, "null")
    address = _ADDRESS.fullmatch(words[1]) if len(words) in (2, 3) else None
    if not address or (head.suffix.startswith("store") and len(words) != 3):
        raise Garbled(operands)
    surface, index, registers, offset = address.groups()
    payloads = [*map(dotted.read_payload, (words[0], registers, *words[2:])), NO_PAYLOAD][:3]
    extended = dotted.read_descriptor(index, _ADDRESS_UNIT) if index else None
    return dotted.spelled_send(head.suffix, surface, extended, offset, payloads)


def _read_sendg(head: Head, words: list[str], comment: str) -> Send:
    """`sendg.ugm dst src0:n src1:n [s0.n [s0.n]] descriptor`, where the scalars hold 64-bit bases."""
    scalars = [_SCALAR.fullmatch(word) for word in words[3:-1]]
    descriptor = dotted.read_descriptor(words[-1], _ADDRESS_UNIT) if len(words) in (4, 5, 6) else None
    if not isinstance(descriptor, int) or not all(scalars):
        raise Garbled(words)
    returned = _BYTES_RETURNED.search(comment)
    bases = (
        span(RegisterFile.SCALAR.value, int(each[1]), 8, _SENDG_REGISTER_BYTES) for each in scalars if each
    )
    narrowed = lsc.narrow(head.suffix, descriptor) if head.suffix in lsc.UNITS else descriptor & 0x3F
    result, first, second = map(dotted.read_payload, words[:3])
    if returned and result.register is not None:
        result = replace(result, length=-(-int(returned[1]) // _SENDG_REGISTER_BYTES))
    descriptors = Descriptors(head.suffix, narrowed, None, has_base=bool(scalars))
    return Send(descriptors, result, first, second, sum(bases, ()))


_SYNTAX = Syntax(dotted.read_head, partial(dotted.read_operand, {}), _read_send, jumps_from_next=False)


def _parse(section: Section, hints: Hints) -> Program:
    return read_igc_program(section, _SYNTAX, hints)


DIALECT = Dialect(
    name="iga",
    instruction=_INSTRUCTION,
    opening=OPENING,
    label=dotted.LABEL,
    note=pattern(r"//|illegal\b|\[ *\d+\] "),
    resembles=dotted.RESEMBLES,
    end_of_thread=dotted.END_OF_THREAD,
    continues=dotted.continues,
    parse=_parse,
    vocabulary=VOCABULARY,
    operation=operation,
    inherits_generation=False,
    ignored=("//.declare ", "// | ", "// +-", "//.full_options "),
)
