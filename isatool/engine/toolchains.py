"""Picks each source's toolchain, and installs all that a case needs in one download."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import Api, api_of
from isatool.case.model import Case
from isatool.compilers.compiler import Compiler, compiler_for, default_target
from isatool.compilers.offline import for_target, offline_compiler
from isatool.compilers.targets import find_target
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.toolchain.components import ensure, installed
from isatool.toolchain.model import Toolchain
from isatool.toolchain.resolve import compiles, packaged, resolve_all


@dataclass(frozen=True)
class ResolvedCompiler:
    compiler: Compiler
    toolchain: Toolchain


def toolchains_for(names: Sequence[str], api: Api, target: str) -> list[str]:
    """Returns the toolchains that compile the API's sources for the target."""
    compiler = compiler_for(find_target(target).vendor, api)
    return [name for name in names if compiler and compiles(name, compiler.FAMILY)]


def toolchain_for(names: Sequence[str], api: Api, target: str, flag: str) -> str | None:
    found = toolchains_for(names, api, target)
    if len(found) > 1:
        raise InputError(f"{flag} takes one toolchain for each API, but {' and '.join(found)} are for one.")
    return found[0] if found else None


def offline_target(case: Case, named: str | None) -> str | None:
    """Returns None if only a present GPU can compile both sides."""
    return named or case.target or default_target(*(side.api for side in case.sides.values()))


def newest(api: Api, target: str) -> str:
    return find_target(target).newest_toolchain(offline_compiler(api, target).FAMILY)


def releases_for(api: Api, target: str) -> list[str]:
    """Returns the packaged toolchains that compile the API for the target, the oldest first."""
    family = offline_compiler(api, target).FAMILY
    return [name for name in find_target(target).toolchains if name.partition("-")[0] == family]


def resolved(name: str, source: Path, target: str) -> ResolvedCompiler:
    """Installs what is missing, so that no worker has to."""
    compiler = offline_compiler(api_of(source), target)
    return ResolvedCompiler(
        compiler, resolve_all([(name, compiler.FAMILY)], also=front_end_of(source).components)[0]
    )


def offline_compilers(case: Case, toolchains: Mapping[SideName, str], target: str | None) -> list[str]:
    """Returns the names of the case's compilers that isatool installs."""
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
