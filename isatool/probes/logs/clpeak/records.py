"""The record that clpeak's XML, JSON and CSV files each hold for a row."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from isatool.probes.logs.clpeak.meanings import LATENCY, TOOL, identify, known_title
from isatool.probes.logs.clpeak.outcomes import valued, without_value
from isatool.probes.logs.model import Banner, Entry, Event, Unread


class Record(Struct, kw_only=True):
    """Files from before 2.0 have no backend, status or display name."""

    test: str
    metric: str
    unit: str
    value: str = ""
    status: str = ""
    reason: str = ""
    display: str = ""
    backend: str = ""
    platform: str = ""
    device: str = ""
    driver: str = ""


Found = tuple[int, Record] | Unread
"""A record with its line, or a row that is none."""


def events_of(records: Iterable[Found]) -> Iterator[Event]:
    device, seen = None, set[tuple[str, str]]()
    for found in records:
        if isinstance(found, Unread):
            yield found
            continue
        line, record = found
        own = (record.backend, record.platform, record.device, record.driver)
        # Two GPUs of one model differ only in that the rows start again.
        if own != device or (record.test, record.metric) in seen:
            device, seen = own, set()
            api = record.backend.lower() or ("opencl" if record.platform else None)
            yield Banner(line, record.device.strip() or None, api, record.driver or None)
        seen.add((record.test, record.metric))
        title = known_title(record.test) or record.display or record.test
        is_sole_latency = title == LATENCY and record.metric in ("", "latency")
        test = identify(title, "dispatch" if is_sole_latency else record.metric, record.unit)
        if record.status.lower() in ("", "ok"):
            yield Entry(line, TOOL, test, valued(test, record.value.strip()))
        else:
            yield Entry(line, TOOL, test, without_value(record.status, record.reason))
