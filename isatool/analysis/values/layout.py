"""The order in which a program's blocks and loops are run."""

from collections.abc import Iterator

from isatool.analysis.flow.control_flow import ControlFlow, Region


class Layout:
    """Blocks are named by their number. A pass of a loop starts at its head, which is where it is entered."""

    def __init__(self, flow: ControlFlow) -> None:
        self.blocks = flow.blocks
        numbers = {block.start: number for number, block in enumerate(flow.blocks)}
        self.numbers: dict[Region, range] = {
            loop: range(numbers[loop.start], numbers.get(loop.stop, len(numbers))) for loop in flow.loops
        }
        self.items: dict[Region | None, list[int | Region]] = {None: []} | {loop: [] for loop in flow.loops}
        upcoming = flow.loops[::-1]
        for number, block in enumerate(flow.blocks):
            while upcoming and upcoming[-1].start == block.start:
                self.items[flow.parents[upcoming[-1]]].append(upcoming.pop())
            self.items[block.loop].append(number)
        self._reached = {0}
        for number in (waiting := [0]):
            waiting += set(flow.blocks[number].successors) - self._reached
            self._reached.update(flow.blocks[number].successors)
        self.heads = {loop: self._rotate(loop) for loop in reversed(flow.loops)}
        place = {number: at for at, number in enumerate(self._in_order(None))}
        self.irregular = {
            number
            for number, block in enumerate(flow.blocks)
            for before in block.predecessors
            if before in self._reached
            and not self._is_regular(before, number, place[before] >= place[number], flow)
        }
        """Blocks that a jump reaches in another way than forwards or round a loop. Nothing is known there."""

    def exits(self, loop: Region) -> list[int]:
        """Returns the blocks from which lanes may leave the loop, or end."""
        inside = self.numbers[loop]
        ways = {number: self.blocks[number].successors for number in inside if number in self._reached}
        return [
            number
            for number, onward in ways.items()
            if not onward or any(each not in inside for each in onward)
        ]

    def is_past_middle(self, loop: Region, index: int) -> bool:
        length = len(loop.indices)
        return (index - self.blocks[self.heads[loop]].start) % length >= length // 2

    def _rotate(self, loop: Region) -> int:
        items, inside = self.items[loop], self.numbers[loop]
        for at, item in enumerate(items):
            if isinstance(item, int) and any(
                each not in inside for each in self._reached.intersection(self.blocks[item].predecessors)
            ):
                items[:] = items[at:] + items[:at]
                return item
        return inside.start

    def _in_order(self, loop: Region | None) -> Iterator[int]:
        for item in self.items[loop]:
            yield from [item] if isinstance(item, int) else self._in_order(item)

    def _is_regular(self, source: int, target: int, goes_back: bool, flow: ControlFlow) -> bool:
        loop = self.blocks[target].loop
        if loop and self.heads[loop] == target:
            if source in self.numbers[loop]:
                return True
            loop = flow.parents[loop]
        return not goes_back and (loop is None or source in self.numbers[loop])
