"""What a syntax supplies in order to be read, and the section of text that it is handed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from re import Pattern
from typing import Literal, NamedTuple

from isatool.isa.model import Instruction, Program
from isatool.isa.operations import Operation

Statement = tuple[int, int, str, str]
"""First line, last line, what `Dialect.instruction` matched, and the whole text with its wrapping undone."""


class Garbled(ValueError):
    """A line starts like an instruction, but does not parse."""


class Hints(NamedTuple):
    """What the caller knows. The text's own word comes first."""

    generation: str | None = None
    name: str | None = None


PieceRole = Literal[
    "space", "predicate", "opcode", "width", "register", "region", "type", "immediate", "label",
    "descriptor", "scoreboard", "option", "comment", "text",
]  # fmt: skip


class Vocabulary(NamedTuple):
    """What reports and lexers need in order to colour and explain an instruction."""

    comment: str
    """A pattern for remarks, which may hold spaces."""
    rules: tuple[tuple[PieceRole, str], ...]
    """Patterns for everything else. The first that matches is taken."""
    registers_in: Callable[[str], tuple[int, ...]]
    """The model's numbers for a register or predicate that is no operand of its own."""
    token_in: Callable[[str], int | None]
    meanings: Mapping[str, str]
    """A plain sentence for each opcode. Empty for a send whose message says more."""
    has_descriptors: bool = False
    """Whether the numbers in a send encode its message, which narrow views leave out."""


@dataclass(slots=True)
class Section:
    """The lines of one program, sorted by role. Places are line numbers."""

    dialect: "Dialect"
    has_header: bool = False
    has_prefixes: bool = False
    """Something stood before an instruction on its line: a log's time, or a diff's mark."""
    statements: list[Statement] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)
    """Header lines, comments and directives."""
    labels: dict[str, int] = field(default_factory=dict)
    elisions: list[int] = field(default_factory=list)
    garbled: list[int] = field(default_factory=list)
    strays: list[int] = field(default_factory=list)
    """Other output that landed in the middle of the program."""
    preamble: list[str] = field(default_factory=list)
    """The raw lines since the previous program, where a compiler prints its IR."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """One syntax. Patterns are matched at the start of a line whose white space is single spaces."""

    name: str
    instruction: Pattern[str]
    """An instruction's first words. It must not match what only another syntax writes."""
    opening: Pattern[str]
    """A header line that starts a program."""
    label: Pattern[str]
    """Its last matched group is the label's name."""
    note: Pattern[str]
    """Any other line that belongs to a listing."""
    resembles: Pattern[str]
    """A damaged instruction, as against prose."""
    end_of_thread: Pattern[str]
    """Searched for in an instruction."""
    continues: Callable[[str, str], bool]
    """Whether the second text is the rest of the instruction in the first."""
    parse: Callable[[Section, Hints], Program]
    vocabulary: Vocabulary
    operation: Callable[[Instruction, Program], Operation]
    comment_mark: str = "//"
    inherits_generation: bool = True
    """Whether a GPU named above one program holds for the next, as where a tool names it once for a file."""
    ignored: tuple[str, ...] = ()
    """The starts of header lines that come by the hundred and tell nothing, which are skipped for speed."""
    second_lines: tuple[str, ...] = ()
    """The starts of lines that follow every instruction, which are given to `continues` first, for speed."""
