"""Installs all that a case will need in one go, so that a first run states its downloads once."""

from collections.abc import Mapping

from isatool.case.model import Case
from isatool.compilers.compiler import compiler_for
from isatool.compilers.offline import for_target
from isatool.compilers.targets import find_target
from isatool.engine.toolchains import offline_target
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.toolchain.components import ensure, installed
from isatool.toolchain.resolve import packaged


def offline_compilers(case: Case, toolchains: Mapping[SideName, str], target: str | None) -> list[str]:
    """The names of those that come from the cache."""
    target = offline_target(case, target)
    if target is None:
        return []
    model, wanted = find_target(target), []
    for name, side in case.sides.items():
        if compiler := compiler_for(model.vendor, side.api):
            toolchain = toolchains.get(name) or for_target(side.toolchain, side.api, target)
            wanted.append((toolchain or model.newest_toolchain(compiler.FAMILY), compiler.FAMILY))
    return packaged(wanted)


def install_to_compile(case: Case, compilers: list[str]) -> None:
    ensure(*compilers, *_front_ends(case))


def install_to_run(
    case: Case, device: str | None, deadline: float, compilers: list[str], even_on_a_gpu: bool
) -> None:
    """A GPU's own drivers give the listings, so `compilers` are otherwise only for a run on the CPU."""
    from isatool.engine.devices.placement import cpu_drivers_for

    # With these there, what is left is one download at most, and the devices need not be listed twice.
    if all(map(installed, [*compilers, *_front_ends(case)])):
        return
    drivers = cpu_drivers_for(case, device, deadline)
    needed = compilers if even_on_a_gpu or drivers is not None else []
    install_to_compile(case, [*needed, *(drivers or [])])


def _front_ends(case: Case) -> list[str]:
    return [*{name: None for side in case.sides.values() for name in front_end_of(side.source).components}]
