"""The control-flow graph, in listing order: jumps ahead on the right, loops back on the left."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from isatool.results.program import ProgramResult

WIDTH, BOX_LEFT, BOX_WIDTH, BOX_HEIGHT, PITCH = 560, 150, 260, 22, 34
_MOST_BLOCKS = 200
_LANE_WIDTH, _MOST_LANES = 11, 12


class Box(NamedTuple):
    y: int
    number: int
    first_line: int
    last_line: int
    instructions: int
    depth: int
    hot: bool
    never_ran: bool


class Flow(NamedTuple):
    boxes: list[Box]
    edges: list[tuple[str, str]]
    """A style and a path."""
    height: int
    left_out: int


def flow_chart(program: ProgramResult) -> Flow:
    blocks, loop = program.blocks, program.estimated.hot_loop
    hot = range(loop.first_line, loop.last_line + 1) if loop and loop.is_loop else range(0)
    first_hot = next((number for number, block in enumerate(blocks) if block.first_line in hot), 0)
    start = max(0, min(first_hot - _MOST_BLOCKS // 4, len(blocks) - _MOST_BLOCKS))
    shown = range(start, min(start + _MOST_BLOCKS, len(blocks)))
    executions = program.emulated.executions if program.emulated else []
    boxes = {}
    for number in shown:
        block = blocks[number]
        first, stop = (
            bisect_left(program.lines, block.first_line),
            bisect_right(program.lines, block.last_line),
        )
        never_ran = bool(executions) and not any(executions[first:stop])
        is_hot = block.first_line in hot and not never_ran
        y = 4 + (number - start) * PITCH
        boxes[number] = Box(
            y, number, block.first_line, block.last_line, stop - first, block.loop_depth, is_hot, never_ran
        )
    jumps = [(source, to) for source in shown for to in blocks[source].successors if to in shown]
    taken: dict[bool, list[tuple[int, int, int]]] = {True: [], False: []}
    edges = [
        _edge(boxes[source], boxes[to], taken[to <= source])
        for source, to in sorted(jumps, key=lambda jump: abs(jump[0] - jump[1]))
    ]
    return Flow(list(boxes.values()), edges, len(shown) * PITCH, len(blocks) - len(shown))


def _edge(source: Box, target: Box, taken: list[tuple[int, int, int]]) -> tuple[str, str]:
    """Short jumps come first, and so take the inner lanes."""
    if target.number == source.number + 1:
        return "next", f"M{BOX_LEFT + BOX_WIDTH // 2} {source.y + BOX_HEIGHT}V{target.y}"
    top, bottom = sorted((source.number, target.number))
    busy = {lane for first, last, lane in taken if first <= bottom and top <= last}
    lane = next((lane for lane in range(1, _MOST_LANES) if lane not in busy), _MOST_LANES)
    taken.append((top, bottom, lane))
    back = target.number <= source.number
    side = BOX_LEFT if back else BOX_LEFT + BOX_WIDTH
    out = side + (-1 if back else 1) * (6 + lane * _LANE_WIDTH)
    return "back" if back else "ahead", f"M{side} {source.y + 16}H{out}V{target.y + 6}H{side}"
