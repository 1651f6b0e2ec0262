"""Source lines for RADV's listing, from ACO's IR, the only place where RADV prints them.

The IR is from before scheduling and register allocation, and line information changes the schedule. So
instructions are matched, within each block: those of one opcode form a class, which is split by constants
and by data flow wherever it splits alike in the IR and the listing. A class with as many members in both,
and one line in the IR, has that line. Waits, copies and the rest have none.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from isatool.isa.model import Program
from isatool.isa.source_marks import Frames
from isatool.results.listing import Listing
from isatool.results.source_line import SourceLine

IR_FILE = "aco.ir"

_BLOCK = re.compile(r"BB(\d+):?$")
_PLACE = re.compile(r"\s*// (?:0x\w+ )?(.*):(\d+):\d+$")
_STATEMENT = re.compile(r"\t(?:(.*?) = )?([a-z]\w+)(.*)")
_TEMPORARY = re.compile(r"%(\d+)")
_CONSTANT = re.compile(r"(?:(?<=[ ,])|(?<=offset:)|(?<=offset[01]:))(0x[\da-f]+|-?\d+)(?=[ ,]|$)")
_COPY = re.compile(
    r"p_(?:parallelcopy|(?:create|split|extract)_vector|as_uniform)|[sv]_mov_|v_readfirstlane|s_movk"
)
# The IR keeps the names that instructions had before gfx11, and has one name for all their encodings.
_SPELLINGS = [
    (re.compile(old), new)
    for old, new in (
        (r"_(?:e32|e64|dpp|sdwa|nc)(?=_|$)", ""),
        (r"^v_(?:fmac|fmaak|fmamk)_", "v_fma_"),
        (r"^v_(?:mac|madak|madmk)_", "v_mad_"),
        (r"^v_pk_fmac_", "v_pk_fma_"),
        (r"^ds_read", "ds_load"),
        (r"^ds_write", "ds_store"),
        (r"_2addr_stride64", "2st64"),
        (r"_2addr", "2"),
        (r"dwordx16", "b512"),
        (r"dwordx8", "b256"),
        (r"dwordx4", "b128"),
        (r"dwordx3", "b96"),
        (r"dwordx2", "b64"),
        (r"dword", "b32"),
        (r"ubyte", "u8"),
        (r"sbyte", "i8"),
        (r"ushort", "u16"),
        (r"sshort", "i16"),
        (r"_byte", "_b8"),
        (r"_short", "_b16"),
        (r"(_atomic_[a-z]+)_[biu]32$", r"\1"),
        (r"^s_barrier_signal$", "s_barrier"),
    )
]
_MOST_ROUNDS = 12


@dataclass(eq=False)
class _Node:
    opcode: str
    constants: tuple[int, ...]
    producers: set["_Node"]
    """Those of its own block, seen through copies."""
    frames: Frames = ()
    consumers: list["_Node"] = field(default_factory=list)
    group: int = 0


class _Block:
    def __init__(self) -> None:
        self.nodes: list[_Node] = []
        self._values: dict[Hashable, set[_Node]] = {}

    def add(
        self, opcode: str, operands: str, reads: Iterable[Hashable], writes: Iterable[Hashable]
    ) -> _Node | None:
        producers = {node for value in reads for node in self._values.get(value, ())}
        if _COPY.match(opcode) or opcode.startswith("p_"):
            self._values.update(dict.fromkeys(writes, producers if _COPY.match(opcode) else set()))
            return None
        numbers = (int(each, 16 if "x" in each else 10) & 0xFFFFFFFF for each in _CONSTANT.findall(operands))
        node = _Node(opcode, tuple(sorted(filter(None, numbers))), producers)
        for producer in producers:
            producer.consumers.append(node)
        self._values.update({value: {node} for value in writes})
        self.nodes.append(node)
        return node


def trace(program: Program, listing: Listing, with_lines: Listing) -> list[Frames] | None:
    labels = {
        number: int(label[1])
        for number, line in enumerate(listing.text.split("\n"), 1)
        if (label := _BLOCK.match(line))
    }
    labelled = {*labels.values()}
    own, told = (_ir_blocks(each.intermediates.get(IR_FILE, ""), labelled) for each in (listing, with_lines))
    starts, listed = [*labels], defaultdict[int, _Block](_Block)
    nodes = []
    for each in program.instructions:
        opcode, _, operands = each.text.partition(" ;")[0].partition(" ")
        block = listed[labels.get(starts[bisect_left(starts, each.line) - 1], 0) if starts else 0]
        reads, writes = ([register for register, _ in part] for part in (each.reads, each.writes))
        nodes.append(block.add(opcode, f" {operands}", reads, writes))
    alike = [number for number in told if number in own and _opcodes(own[number]) == _opcodes(told[number])]
    for number in alike:
        _match(told[number].nodes, listed[number].nodes)
    return [node.frames if node else () for node in nodes] if alike else None


def _opcodes(block: _Block) -> Counter[str]:
    return Counter(node.opcode for node in block.nodes)


def _ir_blocks(ir: str, labelled: set[int]) -> dict[int, _Block]:
    """A block that has no label in the listing is part of the one before it."""
    blocks = {0: (block := _Block())}
    frames: Frames = ()
    for line in ir.split("\n"):
        if start := _BLOCK.match(line):
            if int(start[1]) in labelled:
                block = blocks[int(start[1])] = _Block()
            frames = ()
        elif place := _PLACE.match(line):
            frames = (SourceLine(place[1], int(place[2])),) if int(place[2]) else ()
        elif statement := _STATEMENT.match(line):
            results, opcode, operands = statement.groups("")
            if opcode == "p_logical_end":
                frames = ()
            if opcode == "p_barrier" and "exec_scope:workgroup" in operands:
                opcode = "s_barrier"
            if node := block.add(opcode, operands, _TEMPORARY.findall(operands), _TEMPORARY.findall(results)):
                node.frames = frames
    return blocks


def _match(told: list[_Node], listed: list[_Node]) -> None:
    by_opcode: dict[str, tuple[list[_Node], list[_Node]]] = defaultdict(lambda: ([], []))
    spelled = {opcode: _spelled(opcode) for opcode in {node.opcode for node in told + listed}}
    for side, nodes in enumerate((told, listed)):
        for node in nodes:
            by_opcode[spelled[node.opcode]][side].append(node)
    classes = [pair for pair in by_opcode.values() if len(pair[0]) == len(pair[1])]
    traits: list[Callable[[_Node], Hashable]] = [
        lambda node: node.constants,
        lambda node: frozenset(each.group for each in node.producers if each.group),
        lambda node: frozenset(each.group for each in node.consumers if each.group),
    ]
    for _ in range(_MOST_ROUNDS):
        before = len(classes)
        for trait in traits:
            for group, pair in enumerate(classes, 1):
                for node in pair[0] + pair[1]:
                    node.group = group
            classes = [part for pair in classes for part in _split(pair, trait)]
        if len(classes) == before:
            break
    for in_ir, in_listing in classes:
        if len({node.frames for node in in_ir}) == 1:
            for node in in_listing:
                node.frames = in_ir[0].frames


def _split(
    pair: tuple[list[_Node], list[_Node]], trait: Callable[[_Node], Hashable]
) -> list[tuple[list[_Node], list[_Node]]]:
    parts: dict[Hashable, tuple[list[_Node], list[_Node]]] = defaultdict(lambda: ([], []))
    for side, nodes in enumerate(pair):
        for node in nodes:
            parts[trait(node)][side].append(node)
    return [*parts.values()] if all(len(one) == len(other) for one, other in parts.values()) else [pair]


def _spelled(opcode: str) -> str:
    for old, new in _SPELLINGS:
        opcode = old.sub(new, opcode)
    return opcode
