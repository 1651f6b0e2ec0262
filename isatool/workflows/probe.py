"""Runs the probes on one device, through each API that reaches it, and says what is wrong."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.errors import DeadlineExceeded, EnvironmentFailure, InputError
from isatool.base.progress import progress
from isatool.base.registry import Api, api_title
from isatool.base.run_folder import RUN_FILE, check_destination, new_run_folder
from isatool.case.host_memory import available_host_bytes
from isatool.compilers.targets import INTEL
from isatool.engine.devices.discovery import DeviceAccess, Inventory
from isatool.engine.devices.pairing import proof_of
from isatool.measure.plan import Plan
from isatool.probes.backends import PROBE_APIS
from isatool.probes.limits import limits_of, max_buffer_bytes
from isatool.probes.naming import name_of
from isatool.probes.rules import diagnose
from isatool.probes.selection import choose_accesses, missing_apis, other_sources, peers_of
from isatool.probes.session import ProbeSession
from isatool.probes.tests import PROBES, plan_probe
from isatool.probes.tests.model import ProbeTest, Scope
from isatool.results.encoding import to_json
from isatool.results.probe import ProbedDevice, ProbeMeasurement, ProbeRun
from isatool.results.probe_setup import Setup
from isatool.workflows.compare.saving import now, this_host

DEFAULT_TIMEOUT = 30.0
_MAX_TIMEOUT = 3600
_SECONDS = {"gpu": 0.06, "cpu": 0.015}
_LONGER = 5
"""The factor on that time for a thorough run, and for measuring a finding's evidence again."""


class _Request(NamedTuple):
    probes: Sequence[str]
    only: Sequence[str]
    thorough: bool
    max_seconds: float | None
    timeout: float


def probe(
    probes: str | Sequence[str] = (),
    *,
    device: str | None = None,
    apis: str | Sequence[str] = (),
    only: str | Sequence[str] = (),
    thorough: bool = False,
    max_seconds: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: str | Path | None = None,
) -> ProbeRun:
    """Runs the probes and saves the run. If no probes or APIs are named, it runs all of them.

    `only` keeps the tests whose name has all the words of one of its entries.
    `max_seconds` is the time to spend on sampling each figure.
    """
    started, out = perf_counter(), None if out is None else Path(out)
    probes, apis, only = ([each] if isinstance(each, str) else each for each in (probes, apis, only))
    if not 0 < timeout <= _MAX_TIMEOUT:
        raise InputError(f"--timeout must be above 0 and at most {_MAX_TIMEOUT:,} seconds, not {timeout:g}.")
    if unknown := [name for name in probes if name not in PROBES]:
        raise InputError(f"There is no probe {unknown[0]!r}. Choose from {', '.join(PROBES)}.")
    if max_seconds is not None:
        Plan(max_seconds=max_seconds)
    check_destination(out)
    request = _Request(
        [name for name in PROBES if name in probes or not probes], only, thorough, max_seconds, timeout
    )
    inventory = Inventory(max(timeout, DEFAULT_TIMEOUT))
    usable = _apis_named(apis)
    accesses = choose_accesses(inventory, device, usable)
    sources = other_sources(accesses, inventory.found, usable) if "peer" in probes and device is None else []
    run = ProbeRun(measurements=[], findings=[], observations=[], devices=[], notes=inventory.problems)
    for access in accesses + sources:
        names = ["peer"] if access in sources else request.probes
        try:
            _probe_device(run, request._replace(probes=names), inventory, access)
        except EnvironmentFailure as error:
            # One API's broken driver does not hide the others.
            run.devices.append(_described(inventory, access))
            run.measurements.append(_not_opened(run.devices[-1], names[0], error))
    if not run.measurements:
        raise InputError(
            f"No test matches {' or '.join(map(repr, only))}. A run with --full shows the names."
        )
    run.findings, run.observations = diagnose(run.devices, run.measurements)
    run.notes += _caveats(accesses, device)
    # Level Zero is Intel's, so another vendor's GPU is not expected to have that column.
    if apis or accesses[0].device.kind == "cpu" or accesses[0].device.vendor_id == INTEL:
        run.notes += missing_apis([api for api in usable if apis or api == "level-zero"])
    run.command = _command(request, probes, device, apis)
    run.seconds = perf_counter() - started
    save_probe_run(run, out)
    return run


def save_probe_run(run: ProbeRun, out: Path | None) -> None:
    """Sets the run's time, host and folder."""
    from isatool.report.html.sheet import paint_sheet_html
    from isatool.report.view.sheets.probe import sheet_of_probe

    run.created, run.host = now(), None if run.log else this_host()
    with new_run_folder("probe", out) as folder:
        (folder.path / "report.html").write_text(paint_sheet_html(sheet_of_probe(run)), "utf-8")
        (folder.path / RUN_FILE).write_bytes(to_json(run))
    run.folder = str(folder.path)


def _probe_device(run: ProbeRun, request: _Request, inventory: Inventory, access: DeviceAccess) -> None:
    """The APIs take the device one after another: a second context would cost the first some of its rate."""
    link, memory_rate = limits_of(access.device, access.environment)
    device = replace(_described(inventory, access), link=link, memory_gbytes_per_second=memory_rate)
    peers = {other.position: _described(inventory, other) for other in peers_of(access, inventory.found)}
    seconds = request.max_seconds or _SECONDS[access.device.kind] * (_LONGER if request.thorough else 1)
    with ProbeSession(access, device.label, request.timeout) as session:
        max_buffer = max_buffer_bytes(
            access.device.memory_bytes, session.largest_buffer, available_host_bytes()
        )
        tests = _planned(request, Scope(device, max_buffer, request.thorough, peers, access.position))
        rows: list[ProbeMeasurement] = []
        with progress().step(f"Probing {device.label}", len(tests)) as advance:
            for name, test in tests:
                rows.append(session.measure(name, test, seconds))
                advance(1)
            # Another process's burst must not become a finding.
            evidence = {at for finding in diagnose([device], rows)[0] for at in finding.measurements}
            longer = min(seconds * _LONGER, max(seconds, 1))
            for position in sorted(evidence):
                if rows[position].status == "ok":
                    rows[position] = session.measure(*tests[position], longer)
    run.devices.append(device)
    run.measurements += rows


def _not_opened(device: ProbedDevice, probe: str, error: EnvironmentFailure) -> ProbeMeasurement:
    return ProbeMeasurement(
        device=device.label,
        test="opening the device",
        value=None,
        unit=None,
        counts=None,
        status="timeout" if isinstance(error, DeadlineExceeded) else "failed",
        reason=str(error),
        probe=probe,
        setup=Setup(operation="other"),
    )


def _planned(request: _Request, scope: Scope) -> list[tuple[str, ProbeTest]]:
    """A test that two probes share runs once, with the first."""
    tests: dict[str, tuple[str, ProbeTest]] = {}
    for name in request.probes:
        for test in plan_probe(name, scope):
            tests.setdefault(name_of(test.setup), (name, test))
    wanted = [set(entry.lower().split()) for entry in request.only] or [set()]
    return [
        each for title, each in tests.items() if any(words <= set(title.lower().split()) for words in wanted)
    ]


def _apis_named(names: Sequence[str]) -> list[Api]:
    lowered = [name.lower() for name in names]
    if unknown := [name for name in lowered if name not in PROBE_APIS]:
        raise InputError(f"--api {unknown[0]}: choose from {', '.join(PROBE_APIS)}.")
    return [api for api in PROBE_APIS if api in lowered or not lowered]


def _described(inventory: Inventory, access: DeviceAccess) -> ProbedDevice:
    device = access.device
    return ProbedDevice(
        label=_label(inventory, access),
        name=device.name,
        api=device.api,
        kind=device.kind,
        driver=f"{device.driver} {device.driver_version}",
        uuid=device.uuid,
        pci_address=device.pci_address,
        memory_bytes=device.memory_bytes,
    )


def _label(inventory: Inventory, access: DeviceAccess) -> str:
    device = access.device
    twins = [
        each for each in inventory.found if (each.device.name, each.device.api) == (device.name, device.api)
    ]
    number = f" #{twins.index(access)}" if len(twins) > 1 else ""
    return f"{device.name}{number} ({api_title(device.api)})"


def _caveats(accesses: list[DeviceAccess], wanted: str | None) -> list[str]:
    first = accesses[0].device
    if first.kind == "cpu":
        cause = "As asked" if wanted else "No GPU was found"
        return [
            f"{cause}: this is the CPU. Its figures say nothing about a GPU, so no speed rule is applied."
        ]
    return [
        f"{api_title(first.api)} and {api_title(other.device.api)} are not proven to be on the same GPU."
        for other in accesses[1:]
        if not proof_of(first, other.device)
    ]


def _command(request: _Request, probes: Sequence[str], device: str | None, apis: Sequence[str]) -> list[str]:
    options = [
        *([("--device", device)] if device else []),
        *(("--api", api) for api in apis),
        *(("--only", words) for words in request.only),
        *([("--max-time", f"{request.max_seconds:g}")] if request.max_seconds else []),
    ]
    return [
        "isatool",
        "probe",
        *probes,
        *(word for option in options for word in option),
        *["--thorough"] * request.thorough,
    ]
