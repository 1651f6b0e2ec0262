"""A probe run, arranged for people: one column for each device, and each sweep gathered into one row."""

import shlex
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.registry import APIS
from isatool.base.wording import counted, number
from isatool.probes.backends import PROBE_APIS
from isatool.probes.naming import name_of, size_in_words
from isatool.report.view.peer import Matrix, cell_text, letter, matrices
from isatool.results.probe import Measurement, ProbedDevice, ProbeFinding, ProbeRun

_AXES = ("alignment", "width", "size")
_FEWEST_IN_A_SWEEP = 3


class Cell(NamedTuple):
    measurement: Measurement
    text: str
    """The value, or the status that stands for it."""


class Row(NamedTuple):
    test: str
    unit: str
    """With what it counts."""
    cells: list[Cell | None]


class Sweep(NamedTuple):
    title: str
    unit: str
    axis: str
    steps: list[int]
    rows: list[Row]
    """One for each step."""

    def label(self, step: int) -> str:
        return str(step) if self.axis == "width" else size_in_words(step)

    def values(self, column: int) -> list[float | None]:
        return [cell.measurement.value if (cell := row.cells[column]) else None for row in self.rows]


class Section(NamedTuple):
    probe: str
    columns: list[str]
    rows: list[Row]
    """Every test that some device ran."""
    singles: list[Row]
    """Those that no sweep has, or that end a sweep of sizes."""
    sweeps: list[Sweep]


class Gap(NamedTuple):
    """The tests that one column lacks for one reason."""

    column: str
    status: str
    reason: str
    tests: list[str]


class ProbeView(NamedTuple):
    run: ProbeRun
    headline: str
    origin: str
    devices: list[tuple[str, str]]
    """A label and its facts."""
    columns: dict[str, str]
    """The short name of each label."""
    sections: list[Section]
    gaps: list[Gap]
    comparisons: list[tuple[str, str]]
    """A test, and the command that hands its kernel to `compare`."""

    def evidence(self, finding: ProbeFinding) -> list[Measurement]:
        return [each for at in finding.measurements for each in self.run.measurements[at : at + 1]]


def view_of_probe(run: ProbeRun) -> ProbeView:
    columns = _columns(run)
    by_probe = defaultdict(list)
    gaps = defaultdict(list)
    for each in run.measurements:
        if not each.setup.peer:
            by_probe[each.probe].append(each)
        if each.value is None:
            gaps[columns[each.device], each.status, each.reason or ""].append(each.test)
    sections = [_section(probe, measurements, columns) for probe, measurements in by_probe.items()]
    sections += map(_matrix_section, matrices(run))
    results = counted(sum(each.value is not None for each in run.measurements), "result")
    verdict = counted(len(run.findings), "finding") if run.findings else "No finding"
    return ProbeView(
        run=run,
        headline=f"{verdict} in {results}"
        + " on the CPU" * all(each.kind == "cpu" for each in run.devices)
        + ".",
        origin=f"Read from {run.log}." if run.log else f"Measured in {number(run.seconds)} s.",
        devices=[(device.label, _facts(device)) for device in run.devices],
        columns=columns,
        sections=[section for section in sections if section.rows],
        gaps=[Gap(*key, tests) for key, tests in gaps.items()],
        comparisons=list(
            {each.test: shlex.join(each.compare) for each in run.measurements if each.compare}.items()
        ),
    )


def unit_of(measurement: Measurement) -> str:
    return " ".join(filter(None, (measurement.unit, measurement.counts)))


def _columns(run: ProbeRun) -> dict[str, str]:
    """The APIs' names, where they tell the devices apart."""
    names: dict[str | None, str] = {name: api.title for name, api in APIS.items()}
    short = {device.label: names.get(device.api, device.label) for device in run.devices}
    labels = dict.fromkeys([*short, *(each.device for each in run.measurements)])
    return short if len(set(short.values())) == len(labels) else {label: label for label in labels}


def _facts(device: ProbedDevice) -> str:
    api, link, memory_rate = PROBE_APIS.get(device.api or ""), device.link, device.memory_gbytes_per_second
    facts = [
        (api and api.hardware) or (device.kind and device.kind.upper()),
        device.driver,
        device.memory_bytes and size_in_words(device.memory_bytes),
        memory_rate and f"memory limit {number(memory_rate)} GB/s",
        link and f"PCIe {link.generation} x{link.lanes} ({number(link.gbytes_per_second)} GB/s)",
    ]
    return ", ".join(fact for fact in facts if isinstance(fact, str))


def _section(probe: str, measurements: list[Measurement], columns: dict[str, str]) -> Section:
    labels = {label: at for at, label in enumerate(dict.fromkeys(each.device for each in measurements))}
    rows: dict[tuple[str, str, int], Row] = {}
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    for each in measurements:
        # A log may hold one test twice.
        repeats[each.device, each.test] += 1
        key = (each.test, each.unit or "", repeats[each.device, each.test])
        row = rows.setdefault(key, Row(each.test, unit_of(each), [None] * len(labels)))
        row.cells[labels[each.device]] = Cell(each, each.status if each.value is None else number(each.value))
    ran = [
        row
        for row in rows.values()
        if any(cell and cell.measurement.status != "unsupported" for cell in row.cells)
    ]
    sweeps = [sweep for axis in _AXES for sweep in _sweeps(ran, axis)]
    swept = {id(row) for sweep in sweeps for row in sweep.rows}
    # The largest transfer is the figure that people come for.
    swept -= {id(sweep.rows[-1]) for sweep in sweeps if sweep.axis == "size" and probe == "transfer"}
    return Section(
        probe, [columns[label] for label in labels], ran, [row for row in ran if id(row) not in swept], sweeps
    )


def _matrix_section(matrix: Matrix) -> Section:
    rows = [
        Row(
            f"{letter(at)}: {label}",
            "GB/s payload" * any(copies),
            [Cell(each, cell_text(each)) if each else None for each in copies],
        )
        for at, (label, copies) in enumerate(zip(matrix.labels, matrix.cells, strict=True))
    ]
    return Section(matrix.title, [f"to {letter(at)}" for at in range(len(rows))], rows, rows, [])


def _sweeps(rows: list[Row], axis: str) -> list[Sweep]:
    groups = defaultdict(list)
    for row in rows:
        measurement = next(cell.measurement for cell in row.cells if cell)
        step = getattr(measurement.setup, axis)
        if step and step > 0 and measurement.setup.operation != "other":
            groups[replace(measurement.setup, **{axis: None}), row.unit].append((step, row))
    sweeps = []
    for (setup, unit), group in groups.items():
        steps = sorted({step for step, _ in group})
        if len(steps) == len(group) >= _FEWEST_IN_A_SWEEP:
            ordered = [row for _, row in sorted(group, key=lambda pair: pair[0])]
            sweeps.append(Sweep(name_of(setup), unit, axis, steps, ordered))
    return sweeps
