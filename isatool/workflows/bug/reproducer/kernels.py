"""The kernels of a saved run. What the run holds is used first, so that a bug seldom needs a compiler."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from isatool.base.run_folder import damaged, read_run_bytes
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.case.model import Case
from isatool.case.variant import read_variant, variant_of
from isatool.engine.reflection import interface_of
from isatool.languages.protocol import front_end_of
from isatool.languages.spirv.front_end import shader_from
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.worker.process import DEFAULT_DEADLINE

LISTED = "kernel"
"""The variable of the kernel whose listing is compared."""


def listed_code(run: Comparison, name: SideName, folder: Path, case: Case | None) -> Any:
    """No compiler sees it, since the options in run.json are not checked as a confined case's are."""
    build, files = run.sides[name].build, run.sides[name].files
    source, options = (
        folder / files.source,
        BuildOptions(
            defines=build.defines,
            include_dirs=tuple(folder / each for each in build.include_dirs),
            spec=build.spec,
            simd=build.simd,
            robust=build.robust,
            cl_options=build.cl_options,
        ),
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
