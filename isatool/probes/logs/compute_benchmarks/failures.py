"""The list of failed tests that follows the table, each with the call that failed and what it returned."""

import re
from collections.abc import Iterator

from isatool.probes.logs.compute_benchmarks.meanings import TOOL, identify
from isatool.probes.logs.model import Entry, Log, Outcome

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
            yield Entry(line.number, TOOL, test, Outcome("failed", reason=reason))
