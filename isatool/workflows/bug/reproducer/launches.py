"""The part of a reproducer that runs the case: its arrays, and its dispatches with their arguments."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isatool.base.registry import Api
from isatool.case.binding import bind, dispatch_of
from isatool.case.interface import ParameterKind
from isatool.case.model import Array, Case
from isatool.case.steps import Size, bound_memories
from isatool.report.issue.blame import failed_checks, other_side
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.workflows.bug.reproducer import opencl, vulkan
from isatool.workflows.bug.reproducer.c_text import string, word
from isatool.workflows.bug.reproducer.host_api import FOLDER, Built, Host, Kernel
from isatool.workflows.bug.reproducer.inputs import inputs_of

HOSTS: dict[Api, Host] = {"opencl": opencl, "vulkan": vulkan}


class Launches(NamedTuple):
    built: Built
    exact_inputs: bool


def launches_of(case: Case, name: SideName, listed: Kernel, folder: Path, run: Comparison) -> Launches:
    """`listed` is built already. Results that differed are shown at the sizes and elements where they did."""
    failures, devices = failed_checks(run), run.execution.devices.values() if run.execution else []
    on_cpu = any(device.kind == "cpu" for device in devices)
    ran = case.on_cpu if failures and on_cpu and case.on_cpu else case
    side, host = ran.sides[name], HOSTS[ran.sides[name].api]
    inputs = inputs_of(side, prefer_exact=bool(failures))
    memories = {array: f"m{index}_{word(array)}" for index, array in enumerate(side.arrays)}
    uses: dict[str, set[ParameterKind]] = defaultdict(set)
    built, calls = Built([], [], dict(inputs.files)), list[str]()
    for index, launch in enumerate(side.launches):
        kernel = listed
        if (launch.source, launch.options) != (case.sides[name].source, case.sides[name].options):
            kernel = Kernel(f"kernel{index}", launch.source, launch.options)
            built = built.followed_by(host.build(kernel, f"{FOLDER}/{name}-{index}", folder))
        interface = host.interface(kernel)
        values = bind(interface, launch, side).values
        borrowed = None if interface.workgroup_size else _other_size(ran, name, index)
        calls += host.dispatch(
            kernel, interface, dispatch_of(index, interface, launch, values, borrowed), memories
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


def _other_size(case: Case, name: SideName, index: int) -> Size | None:
    """A kernel with no workgroup size of its own is run with the other side's."""
    other = case.sides[other_side(name)]
    if len(other.launches) != len(case.sides[name].launches):
        return None
    launch = other.launches[index]
    interface = HOSTS[other.api].interface(Kernel("other", launch.source, launch.options))
    return interface.workgroup_size or launch.group_size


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
