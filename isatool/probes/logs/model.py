"""The lines that a log reader takes, and the events that it yields."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from isatool.isa.paste import lines_of, readings
from isatool.results.probe import Counts, Status
from isatool.results.probe_setup import Setup

MAX_LINE_CHARACTERS = 2000
"""A longer line is not a table row. XML and JSON may have lines of any length."""
OTHER = Setup(operation="other")


_MARKDOWN = re.compile(
    r"(?<![\d*])\*++|\*++(?!\d)"  # Stars, unless they stand between two numbers.
    r"|(?<![^\s*`>])_++|(?<!_)_++(?![^\s*`<:])"  # Underscores around a word, and not those inside a name.
    r"|(?<!`)``?(?!`)"  # Three backticks are a fence.
    r"|\\(?=[_()\[\]<>|#-])|</?(?:b|i|em|strong)>"
)


def _plain(raw: str) -> str:
    """Returns a line with single spaces, and without the Markdown that a poster typed into it."""
    return " ".join(_MARKDOWN.sub("", " ".join(lines_of(raw))).split())


class LogLine(NamedTuple):
    number: int
    raw: str
    readings: list[str]
    """The normalised line, first with all quote marks and log prefixes removed, and last with none."""
    is_cut: bool
    """True for a last line with no line end, in which a number may have lost digits."""

    def match(self, pattern: re.Pattern[str], *, numeric: bool = False) -> re.Match[str] | None:
        """A `numeric` row loses as little as it can, since its first digits look like a line number."""
        for reading in reversed(self.readings) if numeric else self.readings:
            if found := pattern.fullmatch(reading):
                return found
        return None


class Log:
    def __init__(self, text: str) -> None:
        # What a program wrote over after a carriage return is gone, as on its terminal.
        raw = text.split("\n" if "\n" in text else "\r")
        self._raw = [line.rstrip("\r").rpartition("\r")[2] for line in raw]
        self.text = "\n".join(self._raw)

    @cached_property
    def lines(self) -> list[LogLine]:
        """The lines that are not blank."""
        return [
            LogLine(number, raw, readings(tidy)[::-1], number == len(self._raw))
            for number, raw in enumerate(self._raw, 1)
            if len(raw) <= MAX_LINE_CHARACTERS and (tidy := _plain(raw))
        ]

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Yields each match in the whole text, with the number of the line that it starts on."""
        line, position = 1, 0
        for found in pattern.finditer(self.text):
            line, position = line + self.text.count("\n", position, found.start()), found.start()
            yield line, found


class Banner(NamedTuple):
    """A line that starts a new run, usually by naming its device."""

    line: int
    name: str | None = None
    api: str | None = None
    driver: str | None = None


class LoggedTest(NamedTuple):
    name: str
    probe: str
    setup: Setup
    unit: str | None
    counts: Counts | None = None


class LoggedResult(NamedTuple):
    status: Status
    value: float | None = None
    reason: str | None = None


class Entry(NamedTuple):
    """One row of results."""

    line: int
    tool: str
    test: LoggedTest
    outcome: LoggedResult
    api: str | None = None
    part: str | None = None
    """The row's device, where a tool mixes the rows of several."""
    note: str | None = None


class Unread(NamedTuple):
    """A row that is left out, since what it measures cannot be told."""

    line: int
    why: str


Event = Banner | Entry | Unread
Reader = Callable[[Log], Iterable[Event]]
