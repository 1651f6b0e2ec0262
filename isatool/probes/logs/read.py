"""Every reader goes over the whole text, so one paste can hold any mix of formats."""

from collections import defaultdict
from itertools import islice, zip_longest

from isatool.base.errors import InputError
from isatool.probes.logs.backend_gap import backend_gaps
from isatool.probes.logs.banners import read_banners
from isatool.probes.logs.clpeak.files import read_csv, read_json, read_xml
from isatool.probes.logs.clpeak.text import read_text
from isatool.probes.logs.compute_benchmarks.table import read_failures, read_table
from isatool.probes.logs.model import Banner, Event, Log, Reader, Unread
from isatool.probes.logs.runs import sort_into_runs
from isatool.probes.logs.ze_bandwidth import read_ze_bandwidth
from isatool.probes.logs.ze_peak import read_ze_peak
from isatool.probes.rules import diagnose
from isatool.results.probe import ProbeRun

READERS: list[Reader] = [
    read_banners,
    read_text,
    read_xml,
    read_json,
    read_csv,
    read_ze_peak,
    read_ze_bandwidth,
    read_table,
    read_failures,
]
MAX_LOG_BYTES = 16 << 20
MAX_LINES = 200_000
MAX_ROWS = 50_000
MAX_RUNS = 200

_EXPECTED = (
    "Expected the output of clpeak (its text, XML, JSON or CSV), ze_peak, ze_bandwidth or compute-benchmarks "
    "(its table or CSV), with rows such as `enqueueReadBuffer : 12.34`."
)


def read_log(text: str, name: str) -> ProbeRun:
    """Raises InputError if the text holds no row of a known benchmark."""
    if max(text.count("\n"), 0 if "\n" in text else text.count("\r")) > MAX_LINES:
        raise InputError(
            f"{name} is over the limit of {MAX_LINES:,} lines. Keep only the benchmark's output."
        )
    log = Log(text)
    events = list(islice((event for reader in READERS for event in reader(log)), MAX_ROWS + 1))
    if len(events) > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows. Split it by run.")
    events.sort(key=lambda event: event.line)
    notes = _notes([event for event in events if isinstance(event, Unread)])
    devices, measurements = sort_into_runs(event for event in events if not isinstance(event, Unread))
    if not measurements:
        raise InputError(
            " ".join([f"{name} holds no benchmark results.", *(notes or _hint(text)), _EXPECTED])
        )
    if len(devices) > MAX_RUNS:
        raise InputError(f"{name} is over the limit of {MAX_RUNS} devices and runs. Split it by run.")
    if idle := [one for one, other in zip_longest(events, events[1:]) if _has_no_results(one, other)]:
        notes.append(f"No results follow the device that is named in line {idle[0].line}.")
    findings, observations = diagnose(devices, measurements)
    return ProbeRun(
        measurements=measurements,
        findings=[*findings, *backend_gaps(devices, measurements)],
        observations=observations,
        devices=devices,
        notes=notes,
        log=name,
    )


def _has_no_results(event: Event, following: Event | None) -> bool:
    return isinstance(event, Banner) and event.name is not None and isinstance(following, Banner | None)


def _notes(unread: list[Unread]) -> list[str]:
    lines = defaultdict(list)
    for row in unread:
        lines[row.why].append(row.line)
    return [
        f"Rows are left out ({len(found):,}, from line {found[0]}): {why}." for why, found in lines.items()
    ]


def _hint(text: str) -> list[str]:
    if "\0" in text[:1024]:
        return ["It is binary, or UTF-16 with no byte-order mark: save it as UTF-8."]
    return [] if text.strip() else ["It is empty."]
