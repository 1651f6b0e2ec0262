"""Mesa's syntax from 26.2: `mad (16) r69:f r34:f r114<0>:f r2:f {@1}`, with defaults left out."""

from functools import partial

from isatool.isa.dialect import Dialect, Garbled, Hints, Section
from isatool.isa.dialects.intel import dotted
from isatool.isa.dialects.intel.mesa_program import OPENING, read_mesa_program
from isatool.isa.dialects.intel.operations import operation
from isatool.isa.dialects.intel.syntax import NO_PAYLOAD, Head, Send, Syntax
from isatool.isa.dialects.intel.vocabulary import VOCABULARY
from isatool.isa.model import Program
from isatool.isa.patterns import pattern

# IGA always prints the lane offset, and a stride of 1 on a destination. This syntax prints neither.
_INSTRUCTION = pattern(
    rf"{dotted.PREDICATE}(?:{dotted.MNEMONIC} \(\d\d?(?:\|M[1-9]\d?)?\){dotted.CONDITION}"
    r"(?= )(?! [^ <]*+<1>| [^ ]*\.0<| (?:[^ ]++ ){1,3}(?:[^ ]*\[r|0x[\dA-F]{1,7} 0x)| \[r)"
    r"|nop(?: \(1\))?(?= \{|$))"
)
_SURFACE = pattern(r"\.(flat|bti|bss|ss)(?:\[((?!A)[\w.]+)\])?(?:\[A([-+]0x[\da-f]{1,8})\])?$")
# Its printer gives these subregisters in bytes, and the accumulator's in words.
_SUBREGISTER_BYTES = {"a": 1, "f": 1, "s": 1, "cr": 1, "acc": 2}
_ADDRESS_UNIT = 2


def _read_send(head: Head, operands: str, comment: str) -> Send:
    words = operands.split()
    if "." not in head.suffix:
        return dotted.read_raw_send(head, words, comment, _ADDRESS_UNIT)
    if len(words) not in (2, 3):
        raise Garbled(operands)
    surface, index, offset = found.groups() if (found := _SURFACE.search(head.suffix)) else (None, None, None)
    payloads = [*map(dotted.read_payload, words), NO_PAYLOAD][:3]
    extended = dotted.read_descriptor(index, _ADDRESS_UNIT) if index else None
    return dotted.spelled_send(head.suffix, surface, extended, offset, payloads)


_SYNTAX = Syntax(
    dotted.read_head, partial(dotted.read_operand, _SUBREGISTER_BYTES), _read_send, jumps_from_next=True
)


def _parse(section: Section, hints: Hints) -> Program:
    return read_mesa_program(section, _SYNTAX, hints)


DIALECT = Dialect(
    name="mesa",
    instruction=_INSTRUCTION,
    opening=OPENING,
    label=dotted.LABEL,
    note=pattern(r"//|illegal\b|ERROR: "),
    resembles=dotted.RESEMBLES,
    end_of_thread=dotted.END_OF_THREAD,
    continues=dotted.continues,
    parse=_parse,
    vocabulary=VOCABULARY,
    operation=operation,
)
