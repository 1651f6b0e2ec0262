"""`--json-file`. It is read record by record, so that a part of the file is enough."""

import re
from collections.abc import Iterator

import msgspec

from isatool.probes.logs.clpeak.records import Found, Record, events_of
from isatool.probes.logs.model import Event, Log, Unread

_FLAT_OBJECT = re.compile(r'\{(?:[^{}"\\]++|"(?:[^"\\\n]++|\\.)*+")*+\}')
# clpeak writes `inf` and `nan` bare, and up to 2.1.2 its window wrote the locale's decimal comma.
_BARE_VALUE = re.compile(r'("value"\s*+:\s*+)([-+\w.#()]++(?:,\d++)?)')


def read_json(log: Log) -> Iterator[Event]:
    return events_of(_records(log))


def _records(log: Log) -> Iterator[Found]:
    for line, found in log.matches(_FLAT_OBJECT):
        if all(key in found[0] for key in ('"device"', '"test"', '"metric"')):
            value = _BARE_VALUE.search(found[0])
            line += found[0].count("\n", 0, value.start() if value else 0)
            try:
                yield line, msgspec.json.decode(_BARE_VALUE.sub(r'\1"\2"', found[0]), type=Record)
            except (msgspec.DecodeError, RecursionError):
                yield Unread(line, "they are damaged records of clpeak's JSON")
