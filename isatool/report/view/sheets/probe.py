"""A probe run as a sheet: a table for each probe, a column for each device, and a chart for each sweep."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from isatool.base.registry import APIS
from isatool.base.wording import counted, number
from isatool.probes.backends import PROBE_APIS
from isatool.probes.naming import name_of, size_in_words
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.model import (
    Bullets,
    Callout,
    Cell,
    Chart,
    Column,
    Digest,
    Sheet,
    Snippet,
    Table,
)
from isatool.report.view.wording import line_list
from isatool.results.finding import Origin
from isatool.results.probe import ProbedDevice, ProbeFinding, ProbeMeasurement, ProbeRun

MAX_ROWS = 40
_MAX_REASONS = 16
_SWEEP_AXES = ("alignment", "width", "size")
_MIN_SWEEP_STEPS = 3
_PEER_ROUTES = {
    "direct": "requested as direct",
    "staged": "staged by hand",
    "unflagged": "to an unflagged buffer",
}
_LEGEND = (
    "Payload counts each copied byte once. Traffic counts each byte read and each byte written. "
    "1 GB is 1,000,000,000 bytes."
)
_ByDevice = dict[str, ProbeMeasurement]
"""One test's measurements, by the label of their device."""


def sheet_of_probe(run: ProbeRun) -> Sheet:
    names = short_names(run)
    by_probe = defaultdict(list)
    for each in run.measurements:
        if not each.setup.peer:
            by_probe[each.probe].append(each)
    environment = list(map(describe_device, run.devices))
    if host := run.host:
        environment.append(f"Host: {host.system}, kernel {host.kernel}, isatool {host.isatool}")
    commands = {each.test: shlex.join(each.compare) for each in run.measurements if each.compare}
    return Sheet(
        title="Benchmark log" if run.log else "Probe",
        subtitle=run.log or (run.devices[0].name or "" if run.devices else ""),
        statements=[verdict_of(run)],
        sections=[
            *(_probe_table(run, probe, measurements) for probe, measurements in by_probe.items()),
            *_peer_tables(run),
            _missing_results(run),
            Table(
                "To compare a kernel's ISA",
                [Column("Test"), Column("Command")],
                [[Cell(test), Cell(command)] for test, command in commands.items()],
                brief=0,
                digest=Digest([]),
            ),
            Bullets("Environment", list(map(Statement, environment))),
            Snippet("Command", [Cell(shlex.join(run.command))] if run.command else [], brief=0),
        ],
        records=run.measurements,
        notes=run.notes,
        callouts=[
            callout_of(run, each, names.get(each.device)) for each in (*run.findings, *run.observations)
        ],
        is_long=True,
        legend=_LEGEND,
    )


def verdict_of(run: ProbeRun) -> Statement:
    findings = counted(len(run.findings), "finding") if run.findings else "No finding"
    results = counted(sum(each.value is not None for each in run.measurements), "result")
    place = " on the CPU" * all(each.kind == "cpu" for each in run.devices)
    origin = f"Read from {run.log}." if run.log else f"Measured in {number(run.seconds)} s."
    tone: Tone = "bad" if run.findings else "good"
    return Statement(f"{findings} in {results}{place}.", tone=tone, detail=origin)


def callout_of(run: ProbeRun, finding: ProbeFinding, device: str | None) -> Callout:
    """An observation's title starts with "Note", which tells it from a fault where there is no colour."""
    is_fault = finding not in run.observations
    return Callout(
        finding.title if is_fault else f"Note: {finding.title}",
        ", ".join(filter(None, (device, finding.id, line_list(finding.lines)))),
        finding.message,
        finding.advice,
        "bad" if is_fault else "plain",
        [
            [Cell(each.test), value_cell(each), Cell(each.reason or unit_of(each), quiet=True)]
            for each in run.evidence_for(finding)
        ],
    )


def value_cell(measurement: ProbeMeasurement | None) -> Cell:
    """Shows the value, or the status if there is none."""
    if measurement is None:
        return Cell("")
    value, note = measurement.value, measurement.note or ""
    if value is None:
        return _status_cell(measurement.status)._replace(note=note, tooltip=measurement.reason or "")
    interval = " to ".join(map(number, measurement.interval or ()))
    tooltip = interval and f"99% interval: {interval}, from {measurement.samples} samples"
    return Cell(number(value), note=note, tooltip=tooltip, value=value)


def unit_of(measurement: ProbeMeasurement) -> str:
    return " ".join(filter(None, (measurement.unit, measurement.counts)))


def short_names(run: ProbeRun) -> dict[str, str]:
    """Maps each device's label to its API's title, unless those titles would be ambiguous."""
    short = {each.label: APIS[each.api].title if each.api in APIS else each.label for each in run.devices}
    labels = dict.fromkeys([*short, *(each.device for each in run.measurements)])
    return short if len(set(short.values())) == len(labels) else {label: label for label in labels}


def describe_device(device: ProbedDevice) -> str:
    api, link, memory_rate = PROBE_APIS.get(device.api or ""), device.link, device.memory_gbytes_per_second
    facts = [
        (api and api.hardware) or (device.kind and device.kind.upper()),
        device.driver and f"driver {device.driver}",
        device.memory_bytes and size_in_words(device.memory_bytes),
        memory_rate and f"memory limit {number(memory_rate)} GB/s",
        link and f"PCIe {link.generation} x{link.lanes} ({number(link.gbytes_per_second)} GB/s)",
    ]
    known = ", ".join(fact for fact in facts if isinstance(fact, str))
    return f"{device.label}: {known}" if known else device.label


def _status_cell(status: str) -> Cell:
    return Cell(status, quiet=True) if status in ("unsupported", "skipped") else Cell(status, "bad")


def _probe_table(run: ProbeRun, probe: str, measurements: list[ProbeMeasurement]) -> Table:
    names, labels = short_names(run), list(dict.fromkeys(each.device for each in measurements))
    tests = _supported_tests(measurements)
    firsts = [next(iter(test.values())) for test in tests]
    rows = [
        [
            Cell(first.test),
            *(value_cell(test.get(label)) for label in labels),
            Cell(unit_of(first), quiet=True),
        ]
        for first, test in zip(firsts, tests, strict=True)
    ]
    charts, charted = [], set[int]()
    for axis in _SWEEP_AXES:
        for title, unit, steps in _sweeps(firsts, axis):
            ticks = {step: str(step) if axis == "width" else size_in_words(step) for step in steps}
            charts.append(Chart(title, unit, axis, ticks, [rows[at] for at in steps.values()]))
            charted.update(steps.values())
            # The largest transfer is the figure that people look for, so it keeps its own row.
            if (probe, axis) == ("transfer", "size"):
                charted.discard(steps[max(steps)])
    origin: Origin | None = None if run.log else "measured"
    columns = [
        Column("Test"),
        *(Column(names[label], origin, numeric=True) for label in labels),
        Column("Unit"),
    ]
    digest = Digest([row for at, row in enumerate(rows) if at not in charted], charts) if charts else None
    return Table(probe.capitalize(), columns, rows, MAX_ROWS, digest=digest)


def _supported_tests(measurements: list[ProbeMeasurement]) -> list[_ByDevice]:
    """Lines up the devices' measurements by test, and drops the tests that no device supports."""
    tests: dict[object, _ByDevice] = defaultdict(dict)
    repeats = Counter[tuple[str, str]]()
    for each in measurements:
        # A log may hold one test twice.
        repeats[each.device, each.test] += 1
        tests[each.test, each.unit, repeats[each.device, each.test]][each.device] = each
    return [test for test in tests.values() if any(each.status != "unsupported" for each in test.values())]


def _sweeps(tests: Sequence[ProbeMeasurement], axis: str) -> Iterator[tuple[str, str, dict[int, int]]]:
    """Yields the title, the unit and each step's index in `tests`, for tests that differ only in `axis`."""
    groups = defaultdict(list)
    for at, test in enumerate(tests):
        step = getattr(test.setup, axis)
        if step and step > 0 and test.setup.operation != "other":
            groups[replace(test.setup, **{axis: None}), unit_of(test)].append((step, at))
    for (setup, unit), group in groups.items():
        steps = dict(sorted(group))
        if len(steps) == len(group) >= _MIN_SWEEP_STEPS:
            yield name_of(setup), unit, steps


def _peer_tables(run: ProbeRun) -> Iterator[Table]:
    """Yields a matrix for each API and route. Its rows are the sources, and its columns the destinations."""
    apis = {device.label: device.api for device in run.devices}
    groups: dict[tuple[str | None, str], dict[tuple[str, str], ProbeMeasurement]] = defaultdict(dict)
    for each in run.measurements:
        if each.setup.peer:
            groups[apis.get(each.device), each.setup.pattern or ""][each.device, each.setup.peer] = each
    for (_, route), copies in groups.items():
        if all(each.status == "unsupported" for each in copies.values()):
            continue
        labels = sorted({label for ends in copies for label in ends})
        rows = [
            [Cell(f"{_letter(at)}: {source}"), *(_peer_cell(copies.get((source, to))) for to in labels)]
            for at, source in enumerate(labels)
        ]
        columns = [
            Column("From"),
            *(Column(f"to {_letter(at)}", "measured", True) for at in range(len(labels))),
        ]
        caption = "Rates are GB/s of payload." + " A route with ? is likely, but not proven." * any(
            cell.text.endswith("?") for row in rows for cell in row[1:]
        )
        yield Table(f"Peer copies, {_PEER_ROUTES.get(route, route)}", columns, rows, caption=caption)


def _peer_cell(copy: ProbeMeasurement | None) -> Cell:
    cell, route = value_cell(copy), copy and copy.route
    if not route:
        return cell
    doubt = "" if route.proven or route.answer == "unknown" else "?"
    return cell._replace(text=f"{cell.text} {route.answer}{doubt}")


def _letter(position: int) -> str:
    return (_letter(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def _missing_results(run: ProbeRun) -> Table:
    """The digest has one row for all the tests that a device lacks for the same reason."""
    names, groups = short_names(run), defaultdict(list)
    for each in run.measurements:
        if each.value is None:
            groups[names[each.device], each.status, each.reason or ""].append(each.test)
    rows, grouped = [], []
    for (device, status, reason), tests in groups.items():
        start, end = [Cell(device), _status_cell(status)], Cell(reason)
        rows += [[*start, Cell(test), end] for test in tests]
        grouped.append([*start, Cell(tests[0] if len(tests) == 1 else counted(len(tests), "test")), end])
    columns = [Column("Device"), Column("Status"), Column("Test"), Column("Reason")]
    digest = Digest(grouped) if len(grouped) < len(rows) else None
    return Table("No result", columns, rows, _MAX_REASONS, digest=digest)
