"""Pairs the devices and tests of two probe runs, and says what changed."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from typing import TypeVar

from msgspec.structs import replace

from isatool.probes.naming import model_of
from isatool.probes.rules.evidence import Evidence, rate
from isatool.probes.rules.kernels import IN_HOST_MEMORY, best_stream, crosses_a_link
from isatool.results.probe import ProbedDevice, ProbeMeasurement, ProbeRun
from isatool.results.probe_comparison import (
    Change,
    ChangedFinding,
    DevicePair,
    MeasurementPair,
    ProbeComparison,
)

SIMILAR = 1.1
"""Values within this factor are called similar. It is a convention: a log has no intervals to test."""
_TIMES = ("us", "ns", "clk")
_FAULTS = ("failed", "wrong", "invalid", "timeout")
_Item = TypeVar("_Item")


def compare_runs(left: ProbeRun, right: ProbeRun) -> ProbeComparison:
    left_rows, right_rows = _by_device(left), _by_device(right)
    devices = _pair_devices(left.devices, right.devices)
    pairs = [
        _pair_tests(one.label, other.label, left_rows[one.label], right_rows[other.label])
        for one, other in devices
    ]
    notes = [
        f"On the {side}, {device.label} has no counterpart."
        for side, run, paired in (
            ("left", left, {pair.left for pair in pairs}),
            ("right", right, {pair.right for pair in pairs}),
        )
        for device in run.devices
        if device.label not in paired
    ]
    if not any(pair.tests for pair in pairs):
        notes.append("No test was made in the same way on both sides, so no figures are compared.")
    changes = list(_changed_findings(left, right, pairs))
    told = {each.finding.side for each in changes if IN_HOST_MEMORY in each.finding.message}
    notes += [
        note
        for one, other in devices
        if one.name and other.name and model_of(one.name) == model_of(other.name)
        for note in _link_notes(
            Evidence(one, list(left_rows[one.label].values())),
            Evidence(other, list(right_rows[other.label].values())),
            told,
        )
    ]
    return ProbeComparison(left=left, right=right, devices=pairs, changes=changes, notes=notes)


def _link_notes(left: Evidence, right: Evidence, told: Container[str | None]) -> Iterator[str]:
    """Compares two runs of one GPU. `told` has the sides whose findings already name the cause."""
    ours, theirs = best_stream(left), best_stream(right)
    for side, slow, fast in (("left", ours, theirs), ("right", theirs, ours)):
        if slow and fast and crosses_a_link(slow, fast):
            yield (
                f"On the {side}, the best stream kernel reaches {rate(slow.value)}, against "
                f"{rate(fast.value)} on the same GPU." + f" {IN_HOST_MEMORY}" * (side not in told)
            )


def _by_device(run: ProbeRun) -> dict[str, dict[int, ProbeMeasurement]]:
    rows: dict[str, dict[int, ProbeMeasurement]] = defaultdict(dict)
    for position, each in enumerate(run.measurements):
        rows[each.device][position] = each
    return rows


def _match(
    left: Mapping[int, _Item], right: Mapping[int, _Item], *keys: Callable[[_Item], Hashable]
) -> list[tuple[int, int]]:
    """Items with the same first key pair up in order. Later keys pair only unambiguous items."""
    pairs: dict[int, int] = {}
    for key in keys:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (items, taken) in enumerate([(left, set(pairs)), (right, set(pairs.values()))]):
            for position, item in items.items():
                if position not in taken:
                    groups[key(item)][side].append(position)
        for value, (ones, others) in groups.items():
            if value is not None and (key is keys[0] or len(ones) == len(others) == 1):
                pairs.update(zip(ones, others, strict=False))
    return sorted(pairs.items())


def _pair_devices(
    left: list[ProbedDevice], right: list[ProbedDevice]
) -> list[tuple[ProbedDevice, ProbedDevice]]:
    pairs = _match(
        dict(enumerate(left)),
        dict(enumerate(right)),
        lambda device: (device.name, device.api),
        lambda device: device.name and model_of(device.name),
        lambda device: device.api,
        lambda _: "the only one left",
    )
    return [(left[one], right[other]) for one, other in pairs]


def _pair_tests(
    left_label: str,
    right_label: str,
    left: Mapping[int, ProbeMeasurement],
    right: Mapping[int, ProbeMeasurement],
) -> DevicePair:
    # The name alone is not enough: ze_peak's enqueueReadBuffer is into pinned memory, and clpeak's is not.
    pairs = _match(
        left,
        right,
        lambda row: (row.test.lower(), row.setup, row.unit, row.counts),
        # A row that failed gives neither unit nor clock, and one ze_bandwidth test runs on any engine.
        lambda row: (row.test.lower(), replace(row.setup, clock=None, variant=None)),
        lambda row: None if row.setup.operation == "other" else (row.setup, row.unit, row.counts),
    )
    tests = [
        MeasurementPair(test=left[one].test, left=one, right=other, ratio=ratio, change=change)
        for one, other in pairs
        for ratio, change in [_change(left[one], right[other])]
    ]
    return DevicePair(
        left=left_label,
        right=right_label,
        tests=tests,
        only_left=sorted(left.keys() - {pair.left for pair in tests}),
        only_right=sorted(right.keys() - {pair.right for pair in tests}),
    )


def _change(left: ProbeMeasurement, right: ProbeMeasurement) -> tuple[float | None, Change]:
    if left.value is None or right.value is None:
        if left.value is not None and right.status in _FAULTS:
            return None, "broken"
        return None, "mended" if right.value is not None and left.status in _FAULTS else "no-result"
    if (left.unit, left.counts, left.setup.clock) != (right.unit, right.counts, right.setup.clock):
        return None, "inconclusive"
    if not left.value:
        return None, "changed" if right.value else "similar"
    ratio = right.value / left.value
    if 1 / SIMILAR < ratio < SIMILAR:
        return ratio, "similar"
    (left_low, left_high), (right_low, right_high) = (
        each.interval or (value, value) for each, value in ((left, left.value), (right, right.value))
    )
    if left_low <= right_high and right_low <= left_high:
        return ratio, "inconclusive"
    is_rate = (left.unit or "").endswith("/s")
    if not is_rate and left.unit not in _TIMES:
        return ratio, "changed"
    return ratio, "better" if (ratio > 1) == is_rate else "worse"


def _changed_findings(left: ProbeRun, right: ProbeRun, pairs: list[DevicePair]) -> Iterator[ChangedFinding]:
    """A finding is new or gone only if the other side has the results that could have shown it."""
    counterpart = {pair.left: pair.right for pair in pairs}
    tests = [test for pair in pairs for test in pair.tests]
    answered_on_left = {test.right for test in tests if left.measurements[test.left].value is not None}
    answered_on_right = {test.left for test in tests if right.measurements[test.right].value is not None}
    on_left = {(counterpart.get(each.device), each.title) for each in left.findings}
    on_right = {(each.device, each.title) for each in right.findings}
    for each in right.findings:
        is_new = answered_on_left.issuperset(each.measurements)
        yield ChangedFinding(
            state="both" if (each.device, each.title) in on_left else "new" if is_new else "not-comparable",
            finding=replace(each, side="right"),
        )
    for each in left.findings:
        if (counterpart.get(each.device), each.title) not in on_right:
            is_gone = answered_on_right.issuperset(each.measurements)
            yield ChangedFinding(
                state="gone" if is_gone else "not-comparable", finding=replace(each, side="left")
            )
