"""Pairs the back ends that reach one GPU in a log, and names the kernels that one of them runs far slower."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from isatool.base.registry import api_title
from isatool.base.wording import number
from isatool.probes.naming import model_of
from isatool.probes.rules import finding_of
from isatool.probes.rules.evidence import Diagnostic, Evidence, ResultRow, cited
from isatool.probes.rules.kernels import IN_HOST_MEMORY, crosses_a_link
from isatool.results.probe import ProbedDevice, ProbeFinding, ProbeMeasurement

_GAP_FACTOR = 2
_MAX_NAMED = 4
_Family = dict[Hashable, ResultRow]
"""The rows of one test, by what sets them apart, such as the vector's width."""


def backend_gaps(
    devices: Sequence[ProbedDevice], measurements: Sequence[ProbeMeasurement]
) -> list[ProbeFinding]:
    rows = defaultdict(list)
    for each in measurements:
        rows[each.device].append(each)
    positions = {id(each): position for position, each in enumerate(measurements)}
    return [
        finding_of(diagnostic, slow, positions)
        for group in _by_gpu(devices)
        for slow, diagnostic in _gaps([Evidence(device, rows[device.label]) for device in group])
    ]


def _by_gpu(devices: Sequence[ProbedDevice]) -> list[list[ProbedDevice]]:
    groups = defaultdict(list)
    for device in devices:
        if device.name and device.kind != "cpu":
            groups[model_of(device.name)].append(device)
    # Where one API has two names for a model, such as `Intel(R) Graphics`, they are two GPUs.
    return [
        group
        for group in groups.values()
        if len(group) > 1
        and len({(each.api, each.name) for each in group}) == len({each.api for each in group})
    ]


def _gaps(runs: list[Evidence]) -> Iterator[tuple[ProbedDevice, Diagnostic]]:
    families: dict[Hashable, dict[ProbedDevice, _Family]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        # Transfers are left out: they depend on the host, and a paste may hold two people's runs.
        for row in run.rows:
            if row.measurement.probe in ("compute", "memory") and (row.measurement.unit or "").endswith("/s"):
                family, member = _keys(row)
                families[family, row.measurement.unit][run.device][member] = row
    gaps = defaultdict(list)
    for by_device in families.values():
        fast = max(by_device, key=lambda device: max(row.value for row in by_device[device].values()))
        for slow, own in by_device.items():
            if (slow.api, slow.driver) != (fast.api, fast.driver) and (pair := _gap(own, by_device[fast])):
                gaps[slow, fast].append(pair)
    for (slow, fast), pairs in gaps.items():
        yield slow, _diagnostic(slow, fast, sorted(pairs, key=lambda pair: pair[0].value / pair[1].value))


def _keys(row: ResultRow) -> tuple[Hashable, Hashable]:
    if row.setup.operation != "other":
        return replace(row.setup, width=None), row.setup.width
    title, _, metric = row.measurement.test.lower().rpartition(": ")
    return title or metric, metric


def _gap(slow: _Family, fast: _Family) -> tuple[ResultRow, ResultRow] | None:
    """Returns the pair with the median ratio, if even the best of the slow rows is far behind."""
    pairs = [(row, fast[key]) for key, row in slow.items() if key in fast]
    if not pairs or max(row.value for row in slow.values()) * _GAP_FACTOR > max(
        pair[1].value for pair in pairs
    ):
        return None
    pairs.sort(key=lambda pair: pair[0].value / pair[1].value if pair[1].value else 1)
    median = pairs[(len(pairs) - 1) // 2]
    return median if median[0].value else None


def _diagnostic(
    slow: ProbedDevice, fast: ProbedDevice, pairs: list[tuple[ResultRow, ResultRow]]
) -> Diagnostic:
    other = f"driver {fast.driver}" if fast.driver else "the other driver"
    if fast.api and fast.api != slow.api:
        other = api_title(fast.api)
    sentences = [
        f"{ours.measurement.test} is {theirs.value / ours.value:.1f} times as fast with {other}: "
        f"{number(theirs.value)} against {number(ours.value)} {ours.measurement.unit}."
        for ours, theirs in pairs[:_MAX_NAMED]
    ]
    if links := [at for at, pair in enumerate(pairs[:_MAX_NAMED]) if crosses_a_link(*pair)]:
        sentences.insert(links[0] + 1, IN_HOST_MEMORY)
    if rest := len(pairs[_MAX_NAMED:]):
        sentences.append(f"The same holds for {rest:,} more.")
    return Diagnostic(
        "backend-gap",
        "Slower than another back end of the same GPU",
        " ".join(sentences),
        cited(*(row for pair in pairs for row in pair)),
        f"Run this kind of work with {other}, and report the gap to this driver's maintainers.",
    )
