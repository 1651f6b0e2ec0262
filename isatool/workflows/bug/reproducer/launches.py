"""The part of a reproducer that runs the case: its arrays, and its dispatches with their arguments."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isatool.apis.reproducer import FOLDER, Built, HostKernel, host_of, string, word
from isatool.case.binding import bind, dispatch_of, group_size_of
from isatool.case.interface import ParameterKind
from isatool.case.model import Array, Case
from isatool.case.steps import bound_memories
from isatool.report.issue.blame import failed_checks
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.workflows.bug.reproducer.inputs import inputs_of
from isatool.workflows.bug.reproducer.kernels import LISTED, SavedKernels


class Launches(NamedTuple):
    built: Built
    exact_inputs: bool


def launches_of(case: Case, name: SideName, run: Comparison, folder: Path) -> Launches:
    """The listed kernel is built already. Results that differed are shown at the sizes where they did."""
    failures, devices = failed_checks(run), run.execution.devices.values() if run.execution else []
    on_cpu = any(device.kind == "cpu" for device in devices)
    ran = case.on_cpu if failures and on_cpu and case.on_cpu else case
    side, host, kernels = ran.sides[name], host_of(ran.sides[name].api), SavedKernels(run, folder, case, ran)
    inputs = inputs_of(side, prefer_exact=bool(failures))
    memories = {array: f"m{index}_{word(array)}" for index, array in enumerate(side.arrays)}
    uses: dict[str, set[ParameterKind]] = defaultdict(set)
    built, calls = Built([], [], dict(inputs.files)), list[str]()
    for index, launch in enumerate(side.launches):
        variable, interface = LISTED, kernels.interface(name, index)
        if not kernels.is_listed(name, index):
            variable = f"kernel{index}"
            kernel = HostKernel(variable, interface.entry, kernels.code(name, index))
            built = built.followed_by(host.build(kernel, f"{FOLDER}/{name}-{index}", folder))
        values = bind(interface, launch, side).values
        size = group_size_of(ran, name, index, lambda *launch: kernels.interface(*launch).workgroup_size)
        calls += host.dispatch(
            variable, interface, dispatch_of(index, interface, launch, values, size), memories
        )
        for parameter, array in bound_memories(interface.parameters, values):
            uses[array].add(parameter.kind)
    shown = {check.output: check.first.index for check in reversed(failures) if check.first}
    for key, kinds in uses.items():
        described = _described(key, side.arrays[key], inputs.paths[key], shown)
        made = host.memory(described, side.arrays[key], frozenset(kinds))
        built.statements.append(f"Memory *{memories[key]} = {made};")
    built.statements.extend(calls)
    return Launches(built, inputs.exact)


def _described(name: str, array: Array, fill: str, shown: Mapping[str, list[int]]) -> str:
    element, index = np.dtype(array.type), shown.get(name, [])
    flat = int(np.ravel_multi_index(index, array.shape, mode="clip")) if len(index) == len(array.shape) else 0
    fields = [
        string(name),
        f"'{element.kind}'",
        element.itemsize,
        array.size,
        string(fill),
        int(array.output or name in shown),
        flat,
    ]
    return f"(Array){{{', '.join(map(str, fields))}}}"
