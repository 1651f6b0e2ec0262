"""Finds where each program starts and ends in a text, and which dialect it is in."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from isatool.isa.dialect import Dialect, Section
from isatool.isa.paste import ELISION, FENCE, readings, skips_addresses

MAX_LINE_CHARACTERS = 2000
"""Real instructions stay under 400. A longer line is looked at only up to here, and is no instruction."""
MAX_STRAYS_IN_HEADER = 8

_Line = tuple[int, str]


class Role(Enum):
    BLANK = auto()
    OPENING = auto()
    LABEL = auto()
    WORD = auto()
    """`After:`, which is a label only under a header."""
    NOTE = auto()
    ELISION = auto()
    GARBLED = auto()
    STRAY = auto()
    BOUNDARY = auto()
    """A code fence, or a sentence that introduces something else."""


def find_sections(lines: list[str], dialects: Sequence[Dialect]) -> Iterator[Section]:
    return _Scanner(lines, dialects).scan()


def _squeeze(line: str) -> str:
    return " ".join(line[:MAX_LINE_CHARACTERS].split())


def _next_with_text(numbered: Iterator[_Line]) -> _Line | None:
    """A comment starts nothing, and the next section looks back for those that it needs."""
    for number, raw in numbered:
        if not raw.startswith("//") and (words := raw.split()):
            return number, " ".join(words)
    return None


class _Scanner:
    """A section starts at an instruction, and then claims the header and labels just above it."""

    def __init__(self, lines: list[str], dialects: Sequence[Dialect]) -> None:
        self.lines = lines
        self.dialects = dialects
        self.ignored = tuple(start for dialect in dialects for start in dialect.ignored)
        self.section: Section | None = None
        self.closed = False
        self.prefix = ""
        """That of the latest instruction: alone on a line, it is a blank line."""
        self.searched_for_end = 0
        self.ended = False

    def scan(self) -> Iterator[Section]:
        section, numbered = None, enumerate(self.lines, 1)
        while found := (self._take_plain_run(section, numbered) if section else _next_with_text(numbered)):
            number, line = found
            variants = readings(line[:MAX_LINE_CHARACTERS])
            previous = self.section
            if len(line) > MAX_LINE_CHARACTERS or not self._take_instruction(number, variants, section):
                if section:
                    self._take_other(section, number, variants)
            elif previous and previous is not self.section:
                yield previous
            section = None if self.closed else self.section
        if self.section:
            yield self.section

    def _take_plain_run(self, section: Section, numbered: Iterator[_Line]) -> _Line | None:
        """Takes lines up to the first that needs a closer look, and returns it. Nearly all lines end here."""
        match, second_lines = section.dialect.instruction.match, section.dialect.second_lines
        for number, raw in numbered:
            if raw[:2] == "//" and raw.startswith(self.ignored):
                continue
            line = " ".join(raw.split())
            if len(line) > MAX_LINE_CHARACTERS:
                return number, line
            if second_lines and line.startswith(second_lines) and self._take_rest(section, number, line):
                continue
            if head := match(line):
                section.statements.append((number, number, head[0], line))
            elif line and (self.prefix or not self._take_plain_line(section, number, line)):
                return number, line
        return None

    def _take_plain_line(self, section: Section, number: int, line: str) -> bool:
        """A short cut for the notes, labels and wrapped lines of a listing that has no prefixes."""
        dialect = section.dialect
        if dialect.note.match(line) and not dialect.opening.match(line) and not ELISION.match(line):
            section.notes.append((number, line))
            return True
        label = section.has_header and dialect.label.match(line)
        if label and not dialect.opening.match(line) and not ELISION.match(line):
            name = label[label.lastindex or 0]
            return section.labels.setdefault(name, number) == number
        return line[0].isalpha() and line[-1] == ";" and self._take_rest(section, number, line)

    def _take_rest(self, section: Section, number: int, rest: str) -> bool:
        first, last, head, text = section.statements[-1]
        # Some trackers put a blank line after every line; the lines of a diff's other side are blank too.
        if number - last > 3 or len(text) > MAX_LINE_CHARACTERS or not section.dialect.continues(text, rest):
            return False
        section.statements[-1] = (first, number, head, f"{text} {rest}")
        return True

    def _take_instruction(self, number: int, variants: list[str], section: Section | None) -> bool:
        for dialect in (section.dialect, *self.dialects) if section else self.dialects:
            for text in variants:
                if head := dialect.instruction.match(text):
                    earlier, self.prefix = self.prefix, variants[0].removesuffix(text).strip()
                    if not section or dialect is not section.dialect:
                        section = self._start(dialect, number)
                    elif skips_addresses(earlier, self.prefix):
                        section.elisions.append(number)
                    section.statements.append((number, number, head[0], text))
                    section.has_prefixes |= bool(self.prefix)
                    return True
        return False

    def _take_other(self, section: Section, number: int, variants: list[str]) -> None:
        if variants[-1] and variants[0] != self.prefix and self._take_rest(section, number, variants[-1]):
            return
        role, text = self._role(section.dialect, variants)
        if role is Role.WORD:
            role = Role.LABEL if section.has_header else Role.BOUNDARY
        if role is Role.STRAY:
            self.closed = not section.has_header or self._has_ended(section)
        else:
            repeated = role is Role.LABEL and text in section.labels
            self.closed = repeated or role in (Role.OPENING, Role.BOUNDARY)
        if not self.closed:
            _record(section, number, role, text)

    def _has_ended(self, section: Section) -> bool:
        search = section.dialect.end_of_thread.search
        unseen = section.statements[self.searched_for_end :]
        self.searched_for_end = len(section.statements)
        self.ended = self.ended or any(search(text) for *_, text in reversed(unseen))
        return self.ended

    def _role(self, dialect: Dialect, variants: list[str]) -> tuple[Role, str]:
        bare = variants[-1]
        if any(map(ELISION.match, variants)) and (bare.startswith("//") or not bare.endswith(":")):
            return Role.ELISION, bare
        if not bare or variants[0] == self.prefix:
            return Role.BLANK, bare
        for text in reversed(variants):
            if dialect.opening.match(text):
                return Role.OPENING, text
            if label := dialect.label.match(text):
                name = label[label.lastindex or 0]
                return (Role.WORD if name.isalpha() else Role.LABEL), name
            if dialect.note.match(text):
                return Role.NOTE, text
        if dialect.resembles.match(bare):
            return Role.GARBLED, bare
        return (Role.BOUNDARY if FENCE.match(bare) or bare.endswith(":") else Role.STRAY), bare

    def _start(self, dialect: Dialect, number: int) -> Section:
        floor = self.section.statements[-1][1] if self.section else 0
        above = self._lines_above(dialect, number, floor)
        section = Section(dialect, has_header=any(role is Role.OPENING for _, role, _ in above))
        for line, role, text in reversed(above):
            if role in (Role.STRAY, Role.WORD) and not section.has_header:
                section = Section(dialect)
            elif role is not Role.STRAY:
                _record(section, line, role, text)
        section.preamble = self.lines[floor : number - 1]
        self.section, self.closed, self.ended, self.searched_for_end = section, False, False, 0
        return section

    def _lines_above(self, dialect: Dialect, number: int, floor: int) -> list[tuple[int, Role, str]]:
        """Returns the lines above an instruction, nearest first, up to the top of the header."""
        above: list[tuple[int, Role, str]] = []
        strays = 0
        lines = zip(range(number - 1, floor, -1), reversed(self.lines[floor : number - 1]), strict=True)
        for line, raw in lines:
            if not raw or raw.startswith(dialect.ignored):
                continue
            role, text = self._role(dialect, readings(_squeeze(raw)))
            strays += role is Role.STRAY
            if role is Role.BLANK:
                continue
            past_header = above and above[-1][1] is Role.OPENING and role is not Role.OPENING
            if past_header or role is Role.BOUNDARY or strays > MAX_STRAYS_IN_HEADER:
                break
            above.append((line, role, text))
        return above


def _record(section: Section, number: int, role: Role, text: str) -> None:
    if role in (Role.LABEL, Role.WORD):
        section.labels[text] = number
    elif role in (Role.NOTE, Role.OPENING):
        section.notes.append((number, text))
    elif role is Role.ELISION:
        section.elisions.append(number)
    elif role is Role.GARBLED:
        section.garbled.append(number)
    elif role is Role.STRAY:
        section.strays.append(number)
