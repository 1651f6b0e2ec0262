"""A section's instructions with its gaps marked: the part of parsing that every dialect shares."""

from bisect import bisect_left
from collections.abc import Callable

from isatool.isa.dialect import Garbled, Section
from isatool.isa.model import Instruction, RegisterFile
from isatool.isa.source_marks import origin_of, read_marks, source_of


class Body:
    def __init__(
        self, section: Section, decode: Callable[[int, int, str, str], Instruction], promised: int | None
    ) -> None:
        """`decode` takes the parts of a Statement. `promised` is the header's count of instructions."""
        self.instructions: list[Instruction] = []
        unparsed = []
        for line, last_line, head, text in section.statements:
            try:
                self.instructions.append(decode(line, last_line, head, text))
            except Garbled:
                unparsed.append(line)
        self._lines = [instruction.line for instruction in self.instructions]

        # When the header's count is met, whatever else lies among the instructions replaced none.
        complete = len(self.instructions) == promised
        self.unparsed_lines = unparsed if complete else sorted(unparsed + section.garbled)
        gaps = self.unparsed_lines + ([] if complete else section.elisions + section.strays)
        for index in map(self.index_at, gaps):
            if index < len(self.instructions):
                self.instructions[index].after_gap = True
        short = promised is not None and len(self.instructions) < promised
        ended = any(section.dialect.end_of_thread.search(text) for *_, text in reversed(section.statements))
        self.fragment = short or bool(gaps) or not ended or not section.has_header
        self._mark_source_lines(section, gaps)

    @property
    def registers_written(self) -> int:
        """One more than the highest general register that is written."""
        written = (register for each in self.instructions for register, _ in each.writes)
        return 1 + max((register for register in written if register < RegisterFile.ACCUMULATOR), default=0)

    def _mark_source_lines(self, section: Section, gaps: list[int]) -> None:
        told = dict(read_marks(section.notes))
        if not any(told.values()):
            return
        source = source_of(section.notes, [*told.values()])
        origins = {frames: origin_of(frames, source) for frames in {(), *told.values()}}
        # What follows a gap may come from any line.
        marks = [(self.index_at(line), told.get(line, ())) for line in sorted({*told, *gaps})]
        ends = [start for start, _ in marks[1:]] + [len(self.instructions)]
        for (start, frames), end in zip(marks, ends, strict=True):
            for instruction in self.instructions[start:end]:
                instruction.source_line, instruction.origin = origins[frames]

    def index_at(self, line: int) -> int:
        """Returns the index of the first instruction on or after a line, or the number of instructions."""
        return bisect_left(self._lines, line)
