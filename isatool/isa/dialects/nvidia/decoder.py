"""One line of SASS to one instruction."""

import re
from functools import lru_cache

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.nvidia.asynchronous import read_asynchronous
from isatool.isa.dialects.nvidia.control import read_control
from isatool.isa.dialects.nvidia.forms import Form, form_of
from isatool.isa.dialects.nvidia.messages import read_indexed_constant, read_send
from isatool.isa.dialects.nvidia.opcodes import ASYNCHRONOUS, IDIOMS
from isatool.isa.dialects.nvidia.operands import LANES, is_predicate, read_operand
from isatool.isa.footprints import merged
from isatool.isa.model import Footprint, Instruction, Kind, Operand, Sync

_LINE = re.compile(
    r"(?:/\*([0-9a-f]+)\*/ )?([^;/]++)(;?)"
    r"(?: /\* 0x[0-9a-f]{16} \*/(?: //[^/]*+)?(?: /\* 0x([0-9a-f]{16}) \*/)?)?(?: ?//.*)?"
)
"""The address, the instruction, its end, and the second word of its encoding."""
_COSTLIER_FORM = re.compile(r"(?:^IMAD|^HFMA2(?:\.\w+)??|^HMMA\.\d+)\.(WIDE|HI|MMA|F16)\b")
_NO_SYNC = Sync()
_CONSTANT_PREDICATES = frozenset(("PT", "!PT", "UPT", "!UPT"))
_UNGUARDED = (None, "PT", "UPT")
_NOWHERE: tuple[str, ...] = ()
# Python 3.11 takes as long to look up an enum's member as to call a function.
_BRANCH, _MAD, _SEND = Kind.BRANCH, Kind.MAD, Kind.SEND
_JUMPS = ("BRA", "JMP", "CALL")
_NEVER_FALL_THROUGH = ("BRA", "JMP", "BRX", "BRXU", "JMX", "JMXU", "RET", "EXIT", "KILL")
_MADE_OF_ZEROS = {"IMAD": "IMAD.MOV", "HFMA2": "HFMA2.MOV"}


class Decoder:
    """For one program. It keeps, by line, what is needed to link the branches afterwards."""

    def __init__(self) -> None:
        self.addresses: dict[int, int] = {}
        self.jumps: dict[int, tuple[str, ...]] = {}
        """To labels, or to addresses in hex."""

    def decode(self, line: int, last_line: int, _head: str, text: str) -> Instruction:
        parts = _LINE.fullmatch(text)
        if not parts:
            raise Garbled(text)
        address, body, end, high_word = parts.groups()
        # Tools that print addresses end each instruction, so one with no semicolon is cut short.
        if address and not end:
            raise Garbled(text)
        operation, places, drains = _operation(body)
        sync, stall, marks = read_control(high_word) if high_word else (_NO_SYNC, None, "")
        if address:
            self.addresses[line] = int(address, 16)
        if places:
            self.jumps[line] = places
        if drains:
            sync = sync._replace(waits_for_results=tuple(sorted({*sync.waits_for_results, *drains})))
        instruction = operation.copy_at(line, last_line, operation.text + marks)
        instruction.sync, instruction.stall = sync, stall
        return instruction


@lru_cache(maxsize=1 << 15)
def _operation(text: str) -> tuple[Instruction, tuple[str, ...], tuple[int, ...]]:
    """Returns the instruction without line or marks, its jump targets, and the scoreboards it drains."""
    text = text.rstrip()
    code, _, remark = text.partition(' (*"')
    guard = None
    if code.startswith("@"):
        guard, _, code = code[1:].partition(" ")
    mnemonic, _, operands = code.partition(" ")
    form = form_of(mnemonic)
    name, kind, message = form.name, form.opcode.kind, None
    falls_through, places = True, _NOWHERE
    if kind is _BRANCH:
        words = operands.replace(",", " ").split()
        falls_through, places = _flow(name, mnemonic, words, remark, guard not in _UNGUARDED)
    else:
        # An infinity is followed by a space.
        words = operands.replace(" ,", ",").split(", ") if operands else []
    if kind is _SEND:
        read = read_asynchronous if name in ASYNCHRONOUS else read_send
        message, results, sources = read(name, mnemonic, words)
    else:
        results, sources = _read_operands(form, words)
        if name == "LDC" and sources and sources[0].footprint and not sources[0].broadcast:
            kind, (message, results, sources) = _SEND, read_indexed_constant(results[0], sources[0])
        elif kind is _MAD or name in ("HADD2", "IADD3", "UIADD3"):
            name, sources = _simplified(name, mnemonic, sources)
            kind = IDIOMS[name].kind if name in IDIOMS else kind

    reads: Footprint = ()
    for source in sources:
        reads += source.footprint
    if guard:
        reads += read_operand(guard, "", 1).footprint
    destination, writes = (results[0], results[0].footprint) if results else (None, ())
    if len(results) > 1:
        destination = next((result for result in results if result.type), destination)
        writes = merged(sum([result.footprint for result in results], ()))
    uniform = form.opcode.uniform
    # These two set only the predicates in their mask.
    predicated = guard not in _UNGUARDED or name in ("R2P", "UR2UP")
    operation = Instruction(
        0, 0, text, name.lower(), kind, 1 if uniform else LANES, destination, tuple(sources), merged(reads),
        writes, _NO_SYNC, message, 0, uniform, predicated, form.condition, (), falls_through,
    )  # fmt: skip
    if variant := _COSTLIER_FORM.search(mnemonic):
        operation.form = variant[1].lower()
    return operation, places, _drained(words) if name == "DEPBAR" else ()


def _read_operands(form: Form, words: list[str]) -> tuple[list[Operand], list[Operand]]:
    count = _count_results(form, words)
    results, sources = [], []
    for word in words[:count]:
        results.append(read_operand(word, form.result_type, form.result_registers))
    sizes, type = form.source_registers, form.source_type
    if sizes and "GMMA" in form.name and "".join(words[count : count + 1]).startswith("gdesc"):
        # One descriptor stands for both factors.
        sizes = sizes[1:]
    for place, word in enumerate(words[count:]):
        if word not in _CONSTANT_PREDICATES:
            sources.append(read_operand(word, type, sizes[place] if place < len(sizes) else 1))
    return results, sources


def _count_results(form: Form, words: list[str]) -> int:
    written, length = form.results, len(words)
    if written == "none":
        return 0
    if length < 2 and form.name not in ("LEPC", "B2R"):
        raise Garbled(words)
    if written == "all but last":
        return length - 1
    if written == "first" or (written != "predicates" and length > 1 and "P" not in words[0] + words[1]):
        return 1
    count = 0
    while count < min(length, 2) and is_predicate(words[count]):
        count += 1
    if written == "predicates":
        return count
    # Carries come right after the register.
    count += 1
    while count < length - 1 and is_predicate(words[count]):
        count += 1
    return count


def _simplified(name: str, mnemonic: str, sources: list[Operand]) -> tuple[str, list[Operand]]:
    """Returns the operation that is meant, with its sources in the model's order."""
    if name.endswith("IADD3"):
        return name, [source for source in sources if source.immediate != "0"] or sources[:1]
    if name == "HADD2":
        return (
            ("HADD2.F32", [replace(each, type="f16") for each in sources[-1:]])
            if ".F32" in mnemonic
            else (name, sources)
        )
    if len(sources) < 3:
        raise Garbled(sources)
    first, second, addend, *rest = sources
    if name in _MADE_OF_ZEROS and first.immediate == second.immediate == "0":
        return ("IMAD.IADD" if ".X" in mnemonic else _MADE_OF_ZEROS[name]), [addend, *rest]
    if mnemonic.startswith("IMAD.IADD") or (mnemonic == "IMAD.X" and second.immediate == "1"):
        return "IMAD.IADD", [first, addend, *rest]
    if mnemonic.startswith("IMAD.SHL"):
        return "IMAD.SHL", [first, second]
    return name, [addend, first, second, *rest]


def _flow(
    name: str, mnemonic: str, words: list[str], remark: str, predicated: bool
) -> tuple[bool, tuple[str, ...]]:
    """Returns whether the next instruction may follow, and where else control may go."""
    tested = any(word.lstrip("!U") != "PT" and is_predicate(word) for word in words)
    conditional = predicated or tested or ".DIV" in mnemonic or ".CONV" in mnemonic
    places: tuple[str, ...] = ()
    if remark.startswith("BRANCH_TARGETS "):
        places = tuple(remark.partition(" ")[2].rstrip('"*)').split(","))
    elif name in _JUMPS and ".ABS" not in mnemonic:
        if not words:
            raise Garbled(name)
        places = (words[-1].strip("`()"),)
    return conditional or name not in _NEVER_FALL_THROUGH, places


def _drained(words: list[str]) -> tuple[int, ...]:
    """`DEPBAR.LE SB0, 0x0, {2,1}`. With a count above 0, the readers' own registers say what is awaited."""
    emptied = [word for word in words[2:] if word.startswith("{")] + (
        words[:1] if words[1:2] == ["0x0"] else []
    )
    return tuple(int(digit) for digit in re.findall("[0-5]", "".join(emptied)))
