"""Sorts the rows of a paste into runs, so that no rule compares one machine's rows with another's."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from isatool.probes.logs.model import Banner, Entry
from isatool.probes.logs.values import MOVED_NOTHING
from isatool.results.probe import ProbedDevice, ProbeMeasurement

_CPU = re.compile(
    r"\bCPU\b|\bProcessor\b|Core\(TM\)|Xeon|Ryzen|EPYC|Opteron|Athlon|\bAPU\b|^pthread|llvmpipe|SwiftShader",
    re.IGNORECASE,
)
# RADV names the GPU in a Ryzen after the processor.
_GPU = re.compile(r"\(RADV \w+\)")


@dataclass
class _LoggedRun:
    banner: Banner
    entries: list[Entry] = field(default_factory=list)


def sort_into_runs(events: Iterable[Banner | Entry]) -> tuple[list[ProbedDevice], list[ProbeMeasurement]]:
    """Each run becomes a device. One starts at a banner, at another tool's row, or where a test repeats."""
    runs: list[_LoggedRun] = []
    current: dict[tuple[str | None, str | None], _LoggedRun] = {}
    seen: dict[object, Entry] = {}
    banner, tool = Banner(0), None
    for event in events:
        if isinstance(event, Banner):
            banner, tool, current, seen = event, None, {}, {}
            continue
        key = (event.api, event.part, event.test.name, event.test.unit)
        if (
            (earlier := seen.get(key))
            and earlier.outcome == event.outcome
            and event.outcome.status == "failed"
        ):
            continue  # A reply quotes it.
        if earlier or tool not in (None, event.tool):
            banner, current, seen = Banner(event.line), {}, {}
        tool, seen[key] = event.tool, event
        # A row that does not name its API belongs with the rows before it.
        place = (event.api, event.part) if event.api or not current else next(reversed(current))
        if place not in current:
            runs.append(current.setdefault(place, _LoggedRun(banner)))
        current[place].entries.append(event)
    devices = _devices(runs)
    measurements = [
        _measurement(device.label, entry)
        for device, run in zip(devices, runs, strict=True)
        for entry in _skipping_empty_maps(run.entries)
    ]
    return devices, sorted(measurements, key=lambda each: each.line or 0)


def _devices(runs: list[_LoggedRun]) -> list[ProbedDevice]:
    devices = [_device(run) for run in runs]
    totals, so_far = Counter(device.label for device in devices), Counter[str]()
    for position, device in enumerate(devices):
        so_far[device.label] += 1
        if totals[device.label] > 1:
            devices[position] = replace(device, label=f"{device.label} #{so_far[device.label]}")
    return devices


def _device(run: _LoggedRun) -> ProbedDevice:
    first, name = run.entries[0], run.banner.name
    api = first.api or run.banner.api
    source = ", ".join(filter(None, (first.tool, api)))
    return ProbedDevice(
        label=f"{name or (first.part or 'unnamed device').capitalize()} ({source})",
        name=name,
        api=api,
        kind="cpu" if api == "cpu" or (name and _CPU.search(name) and not _GPU.search(name)) else None,
        driver=run.banner.driver,
    )


def _measurement(device: str, entry: Entry) -> ProbeMeasurement:
    test, outcome = entry.test, entry.outcome
    return ProbeMeasurement(
        device=device,
        test=test.name,
        value=outcome.value,
        unit=test.unit,
        counts=test.counts,
        status=outcome.status,
        reason=outcome.reason,
        probe=test.probe,
        setup=test.setup,
        note=entry.note,
        line=entry.line,
    )


# clpeak 2 draws the line at the same multiple.
_TIMES_THE_BEST_COPY = 3
# With no copy to compare with, the limit is twice the one-way rate of the fastest link, NVLink-C2C.
_FASTER_THAN_ANY_LINK = 900.0


def _skipping_empty_maps(entries: list[Entry]) -> list[Entry]:
    """A map that copies nothing takes microseconds at any size, and the tools print that as a rate."""
    # clpeak, which gives no sizes, maps the very buffer that it copies. One direction alone may be slow.
    copies = [entry for entry in entries if _rate(entry, "copy") and entry.test.setup.size is None]
    most = _FASTER_THAN_ANY_LINK
    if {"to-host", "to-device"} <= {entry.test.setup.direction for entry in copies}:
        most = _TIMES_THE_BEST_COPY * max(_rate(entry, "copy", "mapped-copy") for entry in entries)
    return [
        entry._replace(outcome=MOVED_NOTHING, note=f"The log has {rate:,.2f} GB/s.")
        if (rate := _rate(entry, "map", "unmap")) > most
        else entry
        for entry in entries
    ]


def _rate(entry: Entry, *operations: str) -> float:
    is_wanted = entry.test.unit == "GB/s" and entry.test.setup.operation in operations
    return (entry.outcome.value or 0) if is_wanted else 0
