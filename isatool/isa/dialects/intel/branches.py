"""Where each branch may take a lane."""

from itertools import accumulate

from isatool.isa.body import Body
from isatool.isa.dialect import Section
from isatool.isa.model import Instruction
from isatool.isa.patterns import pattern

# A branch has up to two targets. JIP is where the thread goes when no lane is left, and UIP is where lanes
# meet again. For endif and join, JIP only skips code that has no live lane, so it takes no lane anywhere.
_GOES_TO_UIP = ("break", "cont", "goto", "halt", "brc")
_GOES_NOWHERE = ("endif", "join", "ret")
_BLOCK_END = pattern(r"END B\d+((?: ->B\d+)+)")


def link_branches(body: Body, section: Section, jumps: dict[int, list[str]], jumps_from_next: bool) -> None:
    """A target that the text does not show is left out."""
    instructions = body.instructions
    places = {name: body.index_at(line) for name, line in section.labels.items()}
    offsets: _ByteOffsets | None = None
    blocks: dict[int, list[str]] | None = None
    for line, written in jumps.items():
        index = body.index_at(line)
        if index == len(instructions) or instructions[index].line != line:
            continue
        branch = instructions[index]
        if not written or branch.opcode in _GOES_NOWHERE:
            continue
        name = written[-1] if branch.opcode in _GOES_TO_UIP else written[0]
        target = places.get(name)
        if name[0] in "-0123456789":
            offsets = offsets or _ByteOffsets(instructions)
            target = offsets.follow(index, _signed(name), jumps_from_next and branch.opcode == "jmpi")
        if target is None:
            blocks = _successors_by_last_instruction(body, section) if blocks is None else blocks
            shown = [
                places[block] for block in blocks.get(index, []) if places.get(block, index + 1) != index + 1
            ]
            target = max(shown, default=None) if branch.opcode != "while" else min(shown, default=None)
        elif (
            branch.opcode == "break" and target < len(instructions) and instructions[target].opcode == "while"
        ):
            target += 1  # Its UIP names the while, but the lanes resume after it.
        if target is not None and target < len(instructions):
            branch.targets = (target,)


def _signed(number: str) -> int:
    value = int(number, 16 if "x" in number else 10)
    return value - 2**32 if value >= 2**31 else value


def _successors_by_last_instruction(body: Body, section: Section) -> dict[int, list[str]]:
    """Reads the edges from Mesa's `END B2 ->B1 ->B4`."""
    ends = ((line, _BLOCK_END.match(text)) for line, text in section.notes)
    return {body.index_at(line) - 1: end[1].split(" ->")[1:] for line, end in reversed(list(ends)) if end}


class _ByteOffsets:
    """For distances printed in place of labels. An instruction has 16 bytes, or 8 if compacted."""

    def __init__(self, instructions: list[Instruction]) -> None:
        sizes = (8 if "ompacted" in each.text else 16 for each in instructions)
        self._starts = list(accumulate(sizes, initial=0))
        self._indices = {start: index for index, start in enumerate(self._starts[:-1])}
        self._gaps_before = list(accumulate(each.after_gap for each in instructions))

    def follow(self, index: int, distance: int, from_next: bool) -> int | None:
        target = self._indices.get(self._starts[index + from_next] + distance)
        return (
            target if target is not None and self._gaps_before[target] == self._gaps_before[index] else None
        )
