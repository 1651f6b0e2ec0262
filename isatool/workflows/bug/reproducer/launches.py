"""A reproducer's kernels, arrays and dispatches. The run's files are used before any compiler."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from isatool.apis.reproducer import FOLDER, HostCode, HostKernel, address_of, host_of, string, word
from isatool.base.run_folder import damaged, read_run_bytes
from isatool.case.binding import bind, dispatch_of, group_size_of
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, Case, Side
from isatool.case.steps import accesses, memory_at
from isatool.case.value_types import bits_of
from isatool.case.variant import read_variant, variant_of
from isatool.engine.reflection import interface_of
from isatool.languages.protocol import front_end_of
from isatool.languages.spirv.front_end import shader_from
from isatool.report.issue.blame import failed_checks
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.bug.reproducer.inputs import inputs_of

LISTED = "kernel"
"""The variable of the kernel whose listing is compared."""


def listed_code(run: Comparison, name: SideName, folder: Path, case: Case | None) -> Any:
    """Loads the listed kernel with no compiler, since the options in run.json are not vetted."""
    build, files = run.sides[name].build, run.sides[name].files
    source = folder / files.source
    options = BuildOptions(
        defines=build.defines,
        include_dirs=tuple(folder / each for each in build.include_dirs),
        spec=build.spec,
        simd=build.simd,
        robust=build.robust,
        features=build.features,
        cl_options=build.cl_options,
    )
    if case is not None:
        source, options = case.sides[name].source, case.sides[name].options
    options = replace(options, entry=build.entry or "main")
    if files.spirv:
        return shader_from(read_run_bytes(folder, files.spirv), "", options, files.spirv)
    return front_end_of(source).load(read_variant(source, options), DEFAULT_DEADLINE)


@dataclass
class SavedKernels:
    run: Comparison
    folder: Path
    case: Case
    sized: Case
    """The case at the sizes that are to be reproduced."""

    def is_listed(self, name: SideName, index: int) -> bool:
        launch, listed = self.sized.sides[name].launches[index], self.case.sides[name]
        return (launch.source, launch.options) == (listed.source, listed.options)

    def code(self, name: SideName, index: int) -> Any:
        if self.is_listed(name, index):
            return listed_code(self.run, name, self.folder, self.case)
        launch = self.sized.sides[name].launches[index]
        return front_end_of(launch.source).load(variant_of(launch), DEFAULT_DEADLINE)

    def interface(self, name: SideName, index: int) -> KernelInterface:
        launch = self.sized.sides[name].launches[index]
        known = front_end_of(launch.source).interface_of(self.code(name, index))
        return known or self._saved(name, index) or interface_of(variant_of(launch), DEFAULT_DEADLINE)

    def _saved(self, name: SideName, index: int) -> KernelInterface | None:
        side, execution = self.run.sides[name], self.run.execution
        if side.files.interfaces is None or execution is None:
            return None
        try:
            content = read_run_bytes(self.folder, side.files.interfaces)
            saved = msgspec.json.decode(content, type=list[KernelInterface])[index]
        except (msgspec.DecodeError, IndexError):
            raise damaged(self.folder, f"{side.files.interfaces} does not fit its case") from None
        if saved.workgroup_size is None or execution.parameters == self.sized.parameters:
            return saved
        # It ran at a CPU's sizes, on which the size of its workgroup may depend.
        return (
            replace(saved, workgroup_size=side.build.workgroup_size) if self.is_listed(name, index) else None
        )


class Launches(NamedTuple):
    built: HostCode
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
    built, calls = HostCode([], [], dict(inputs.files)), list[str]()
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
        for parameter, key in accesses(side, interface.parameters, values):
            # A parent must be made before its views.
            uses[side.allocation_of(key)].add(parameter.kind)
            uses[key].add(parameter.kind)
    shown = {check.output: check.first.index for check in reversed(failures) if check.first}
    calls = [*_stored_addresses(side, uses, memories), *calls]
    for key, kinds in uses.items():
        array = side.arrays[key]
        described = _described(key, array, inputs.paths.get(key), shown)
        if array.view:
            made = f"view({described}, {memories[array.view.parent]}, {array.view.offset})"
        else:
            made = host.memory(described, array, frozenset(kinds))
        # A view that is only reached by an address into its parent would be an unused variable.
        is_named = not array.view or any(memories[key] in call for call in calls)
        built.statements.append(f"Memory *{memories[key]} = {made};" if is_named else f"{made};")
    built.statements.extend(calls)
    return Launches(built, inputs.exact)


def _stored_addresses(side: Side, tables: Iterable[str], memories: dict[str, str]) -> Iterator[str]:
    for name in tables:
        for offset, address in side.arrays[name].addresses:
            value = address_of(memory_at(side, address), memories)
            yield f"store_address(&{memories[name]}->array, {offset}, {value});"


def _described(name: str, array: Array, fill: str | None, shown: Mapping[str, list[int]]) -> str:
    index = shown.get(name, [])
    flat = int(np.ravel_multi_index(index, array.shape, mode="clip")) if len(index) == len(array.shape) else 0
    fields = [
        string(name),
        f"'{array.type[0]}'",
        bits_of(array.type) // 8,
        array.size,
        string(fill) if fill else "NULL",
        int(array.output or name in shown),
        flat,
    ]
    return f"(Array){{{', '.join(map(str, fields))}}}"
