"""The table or CSV, and the list of failed tests that follows it.

A row is `Name(key=value ...)`, five statistics, a clock and a unit, separated by spaces, commas or bars.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from isatool.probes.logs.banners import names_a_device
from isatool.probes.logs.compute_benchmarks.meanings import TOOL, arguments_of, identify
from isatool.probes.logs.model import Banner, Entry, Event, Log, LoggedResult, LogLine, Unread
from isatool.probes.logs.values import CUT_OFF, NUMBER, number_of, result_of_number
from isatool.results.probe import Status

_HEADER = re.compile(r"\W{0,3}TestCase\W+Mean\W+Median\W.*", re.I)
_NAMED = re.compile(
    r'"?(?P<name>(?P<benchmark>[a-z]\w*+)\((?P<arguments>\w++=[^()]*+)\))"?(?P<rest>.*)', re.I
)
# Rows with a label, after a test's first, leave its name out.
_UNNAMED = re.compile(rf"(?P<rest>(?:{NUMBER} ){{2}}\S+ (?:{NUMBER} ){{2}}\[[CG]PU\].*)", re.I)
_TAIL = re.compile(r"\[(?P<clock>[CG]PU)\] ?(?P<label>[^\[]*?) ?\[(?P<unit>[^\]]{1,12})\].*", re.I)
_CLOCK = re.compile(r'\d[\s,;|"]{1,20}\[[CG]PU\]')
_WRONG_COLUMNS = "they are not compute-benchmarks' name, mean, median, deviation, min, max, clock and unit"
_APIS = {"ocl": "opencl", "l0": "level-zero"}
_UNITS = {"gb/s": "GB/s", "gflops": "GFLOP/s", "us": "us", "ns": "ns", "clk": "clk"}
_WORDS: dict[str, Status] = {
    "ERROR": "failed", "KERNEL_BUILD_ERROR": "failed", "MISSING_KERNEL": "failed", "INVALID_ARGS": "failed",
    "VERIF_FAIL": "wrong", "NO_SUPPORT": "unsupported", "NO_IMPLEMENT": "unsupported", "SKIPPED": "skipped",
    "FILTERED_OUT": "skipped", "NOOP": "skipped",
}  # fmt: skip
_SKEWED = 0.1


class _ParsedRow(NamedTuple):
    outcome: LoggedResult
    unit: str | None = None
    clock: Literal["host", "device"] | None = None
    label: str = ""
    note: str | None = None


def read_table(log: Log) -> Iterator[Event]:
    named, previous_line = None, 0
    has_banner = has_rows = False
    in_this_table = Counter[tuple[str, str | None]]()
    for line in log.lines:
        if not (row := line.match(_NAMED) or line.match(_UNNAMED, numeric=True)):
            named = None
            if names_a_device(line):
                has_banner, has_rows = True, False
            # A full run prints its device and one header. A second header is from some other run.
            elif line.match(_HEADER) and has_banner and has_rows:
                has_banner = False
                yield Banner(line.number)
            elif _CLOCK.search(line.raw):
                yield Unread(line.number, _WRONG_COLUMNS)
            continue
        if line.number != previous_line + 1:
            in_this_table.clear()
        named, previous_line = row if row.re is _NAMED else named, line.number
        cells = _cells(row["rest"])
        result = _result(cells)
        if named and (result or (line.is_cut and "api=" in named["arguments"])):
            has_rows = True
            yield _entry(line, named, result or _ParsedRow(CUT_OFF), in_this_table)
        elif _CLOCK.search(line.raw) or (cells and number_of(cells[0]) is not None):
            yield Unread(line.number, _WRONG_COLUMNS)


def _entry(
    line: LogLine, named: re.Match[str], result: _ParsedRow, seen: Counter[tuple[str, str | None]]
) -> Entry:
    name, arguments = f"{named['name']} {result.label}".strip(), arguments_of(named["arguments"])
    # One table can hold a test twice, which is not the start of another run.
    seen[name, result.unit] += 1
    if (count := seen[name, result.unit]) > 1:
        name += f" #{count}"
    test = identify(name, named["benchmark"], arguments, result.unit, result.clock)
    api = arguments.get("api")
    return Entry(line.number, TOOL, test, result.outcome, api and _APIS.get(api, api), note=result.note)


def _cells(text: str) -> list[str]:
    if text.lstrip().startswith(","):
        text = " ".join(next(csv.reader([text], skipinitialspace=True)))
    return re.sub(r'[;|"`]', " ", text).split()


def _result(cells: list[str]) -> _ParsedRow | None:
    if cells and (status := _WORDS.get(cells[0].upper())):
        return _ParsedRow(LoggedResult(status, reason=f"The row says {cells[0].upper()}."))
    if not (tail := _TAIL.fullmatch(" ".join(cells[5:]))):
        return None
    mean, median, _deviation, least, most = cells[:5]
    figures = [value for each in (mean, median, least, most) if (value := number_of(each)) is not None]
    if len(figures) < 4:
        return None
    unit = _UNITS.get(tail["unit"].lower())
    outcome = result_of_number(mean)
    # Counts, shares and energies can be zero.
    if unit is None and figures[0] == 0:
        outcome = LoggedResult("ok", 0.0)
    # One negative sample spoils the mean, even if that stays above zero.
    elif figures[2] < 0:
        outcome = result_of_number(least)
    is_skewed = outcome.value and abs(figures[1] - outcome.value) > _SKEWED * outcome.value
    note = f"Unsteady: the median is {median}, and samples run from {least} to {most}." if is_skewed else None
    return _ParsedRow(
        outcome,
        unit or tail["unit"],
        "host" if tail["clock"].upper() == "CPU" else "device",
        tail["label"],
        note,
    )


_FAILED = re.compile(r"\[ ?FAILED ?\] (?P<name>(?P<benchmark>\w+)/\w+\.Test/\d+).*", re.I)
_CALL = re.compile(r"FAILED assertion \w+\((\w+)\(.*", re.I)
_RETURNED = re.compile(r"value: (-?\w+(?: \(\w+\))?)", re.I)


def read_failures(log: Log) -> Iterator[Entry]:
    for index, line in enumerate(log.lines):
        if failed := line.match(_FAILED):
            reason = "The log says FAILED."
            match [
                each.match(pattern)
                for each, pattern in zip(log.lines[index + 1 : index + 3], (_CALL, _RETURNED), strict=False)
            ]:
                case [re.Match() as call, re.Match() as returned]:
                    reason = f"{call[1]} returned {returned[1]}."
            test = identify(failed["name"], failed["benchmark"], {}, None, None)
            yield Entry(line.number, TOOL, test, LoggedResult("failed", reason=reason))
