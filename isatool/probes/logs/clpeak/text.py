"""What clpeak prints: `name : value` rows under headings that give the unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from isatool.isa.paste import ELISION, FENCE
from isatool.probes.logs.banners import names_a_device
from isatool.probes.logs.clpeak.meanings import (
    GLOBAL,
    LATENCY,
    STATUSES,
    TOOL,
    UNITS,
    VECTOR,
    identify,
    known_title,
    result_of,
    transfer_test,
    without_value,
)
from isatool.probes.logs.model import Entry, Event, Log, LoggedResult, LoggedTest, LogLine, Unread
from isatool.probes.logs.values import CUT_OFF, NUMBER

_HEADING = re.compile(
    rf"(?:\d{{1,3}}\) )?(?P<title>\w.{{0,100}}) \((?P<unit>{'|'.join(UNITS)})\)[ :#]*", re.I
)
_HEADING_IN_A_NEW_UNIT = re.compile(r"[^:]+ \([A-Z/]+\)")
_ROW = re.compile(r"(?P<metric>\w[^:]{0,60}?)(?P<space> ?): ?(?P<rest>.*?) ?`*")
# After it may come --compare's `(was 1.00, +5%)`, or a poster's `<-- slow`. A unit would make it ze_peak's.
_VALUE = re.compile(rf"(?P<number>{NUMBER})(?P<us> us)?(?: (?!\(us?\b)[^\w\s].*)?", re.I)
_WITH_WORDS = re.compile(rf"{NUMBER} (?!G|\(u).*", re.I)
_TWO_PLACES = re.compile(r".*[.,]\d\d")
_STATUS = re.compile(rf"\[({'|'.join(STATUSES)})\] ?(.*)", re.I)
_FAILED_CALL = re.compile(r"cl\w+ ?\(-\d+\).*|Out of (?:resources|memory).*", re.I)
_NO_SUPPORT = re.compile(r"No (half|double) precision support! Skipped", re.I)
# 1.x prints a row's name before it runs the test.
_INTERRUPTED = LoggedResult("timeout", reason="It was interrupted before it gave a value.")
_UNFINISHED = LoggedResult(
    "timeout", reason="The output stops before its value: it hung, or the rest is not here."
)


@dataclass
class _Section:
    title: str
    unit: str
    end: int
    """The position of its last row so far, among the lines that are not blank."""
    metrics: set[str] = field(default_factory=set)


def read_text(log: Log) -> Iterator[Event]:
    section = None
    for index, line in enumerate(log.lines):
        if heading := line.match(_HEADING):
            section = _Section(heading["title"], heading["unit"], index)
        elif missing := line.match(_NO_SUPPORT):
            test = identify(f"{missing[1]}-precision compute", "", "gflops")
            yield Entry(
                line.number, TOOL, test, LoggedResult("unsupported", reason="The device lacks this type.")
            )
        elif section and not section.metrics and (status := line.match(_STATUS)):
            test = identify(section.title, "", section.unit)
            yield Entry(line.number, TOOL, test, without_value(status[1], status[2]))
        elif _ends_a_section(line):
            section = None
        elif row := line.match(_ROW):
            if section and _lost_its_heading(row["metric"], section):
                section = None
            # Only --describe and --verbose put other text among the rows, and those rows are indented.
            is_inside = section and (
                index == section.end + 1 or "    " in line.raw.partition(row["metric"])[0]
            )
            if event := _read_row(line, row, section if is_inside else None):
                yield event
                if section and is_inside:
                    section.end = index
                    section.metrics.add(row["metric"])


def _ends_a_section(line: LogLine) -> bool:
    is_a_break = any(FENCE.match(each) or ELISION.match(each) for each in line.readings)
    return is_a_break or names_a_device(line) or line.match(_HEADING_IN_A_NEW_UNIT) is not None


def _lost_its_heading(metric: str, section: _Section) -> bool:
    """No test has a row twice, and only the compute tests have types other than float."""
    vector = VECTOR.fullmatch(metric)
    is_arithmetic = vector is not None and vector[1].lower() != "float"
    return metric in section.metrics or (is_arithmetic and known_title(section.title) == GLOBAL)


def _read_row(line: LogLine, row: re.Match[str], section: _Section | None) -> Event | None:
    metric, value = row["metric"], _VALUE.fullmatch(row["rest"])
    # Prose has colons too. A row that is not known by its name must look just as clpeak prints it.
    is_typical = row["space"] and (
        _STATUS.match(row["rest"]) or (value and _TWO_PLACES.fullmatch(value["number"]))
    )
    if known_title(metric) == LATENCY:
        test = identify(LATENCY, "dispatch", "us")
        if value and not value["us"]:
            return Entry(line.number, TOOL, test, CUT_OFF) if line.is_cut else None
    elif transfer := transfer_test(metric):
        test = transfer
    elif section and (is_typical or VECTOR.fullmatch(metric)):
        test = identify(section.title, metric, section.unit)
    elif value and VECTOR.fullmatch(metric):
        return Unread(line.number, "no heading above them says which of clpeak's tests they belong to")
    else:
        return None
    if not value and _WITH_WORDS.fullmatch(row["rest"]):
        return Unread(line.number, "their value is followed by words that clpeak does not print")
    outcome = _outcome(test, row["rest"], value, line.is_cut) if row["space"] or row["rest"] else None
    return outcome and Entry(line.number, TOOL, test, outcome)


def _outcome(test: LoggedTest, text: str, value: re.Match[str] | None, is_cut: bool) -> LoggedResult | None:
    if value:
        may_be_short = is_cut and text[-1] in "0123456789.," and not _TWO_PLACES.fullmatch(value["number"])
        return CUT_OFF if may_be_short else result_of(test, value["number"])
    if status := _STATUS.fullmatch(text):
        return without_value(status[1], status[2])
    if _FAILED_CALL.fullmatch(text):
        return LoggedResult("failed", reason=text)
    if text.upper().startswith("^C"):
        return _INTERRUPTED
    return None if text else _UNFINISHED
