"""Tries each part that isatool needs on this machine. Installs nothing."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from rich.filesize import decimal

from isatool.base.errors import EnvironmentFailure, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.registry import APIS, Api
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.compilers.compiler import target_for
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import AMD, DEFAULT_TARGET, INTEL, NVIDIA, find_target
from isatool.engine.devices.discovery import Inventory
from isatool.engine.run.bench import open_bench
from isatool.languages.spirv.front_end import to_spirv
from isatool.results.device import PROOF_NAMES
from isatool.results.toolchains import Diagnosis, DoctorCheck, Health
from isatool.toolchain import host
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.catalogue import CATALOGUE, FAMILIES
from isatool.toolchain.components import CPU_DRIVERS, NotInstalled, installing_nothing
from isatool.toolchain.debian.archive import Archive
from isatool.toolchain.debian.mirrors import configured_mirrors
from isatool.toolchain.host import render_nodes
from isatool.toolchain.installation import installations
from isatool.toolchain.own.nvrtc import INSTALL_ADVICE
from isatool.toolchain.resolve import SYSTEM, family_of
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.toolchains import list_toolchains

_TRIAL_CASE = "transpose"
# What a first comparison with no GPU unpacks, with some room to spare.
_ROOM_FOR_A_FIRST_RUN = 10**9
_DRIVER_PACKAGES: dict[int, dict[Api, str]] = {
    INTEL: {
        "opencl": "intel-opencl-icd or intel-compute-runtime",
        "vulkan": "mesa-vulkan-drivers or vulkan-intel",
    },
    AMD: {"opencl": "ROCm's OpenCL runtime", "vulkan": "mesa-vulkan-drivers or vulkan-radeon"},
    NVIDIA: {
        "opencl": "NVIDIA's driver with its compute libraries",
        "vulkan": "NVIDIA's driver with its graphics libraries",
    },
}

Trial = Callable[[], list[DoctorCheck]]


def doctor(timeout: float = DEFAULT_DEADLINE) -> Diagnosis:
    """A check that fails is in the result, and does not raise."""
    case = load_case(_TRIAL_CASE)
    with (
        installing_nothing(),
        progress().step("Trying compilers and drivers"),
        Threads(4) as threads,
    ):
        trials: dict[str, Trial] = {
            "machine": _machine,
            "cache": _cache,
            "mirror": _mirror,
            "shaderc": partial(_shaderc, case, timeout),
            "compilers": partial(_compilers, case, timeout),
            "drivers": partial(_system_drivers, timeout),
            "run": partial(_run, case, timeout),
        }
        checks = [check for found in threads.map(_attempt, trials, trials.values()) for check in found]
    # With everything installed, a machine needs no mirror.
    if all(check.status != "missing" for check in checks):
        for check in checks:
            if check.name == "mirror" and check.status == "failed":
                check.status = "warning"
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)


def _attempt(name: str, trial: Trial, fix: str | None = None) -> list[DoctorCheck]:
    try:
        return trial()
    except NotInstalled as error:
        detail = f"needs {' and '.join(error.names)}, which the first use installs"
        return [DoctorCheck(name, "missing", detail, f"isatool toolchain install {' '.join(error.names)}")]
    except (IsatoolError, OSError) as error:
        return [DoctorCheck(name, "failed", str(error), fix)]


def _machine() -> list[DoctorCheck]:
    return [DoctorCheck("machine", "ok", f"x86-64 Linux with glibc {'.'.join(map(str, host.glibc()))}")]


def _cache() -> list[DoctorCheck]:
    cache = ToolchainCache.locate()
    existing = next(folder for folder in (cache.folder, *cache.folder.parents) if os.access(folder, os.F_OK))
    free = shutil.disk_usage(existing).free
    elsewhere = "Set ISATOOL_CACHE to another folder."
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        status: Health = "warning" if existing == cache.folder else "failed"
        return [
            DoctorCheck(
                "cache", status, f"{cache.folder} cannot be written, so nothing can be installed", elsewhere
            )
        ]
    if damaged := [each.name for each in installations(cache) if not each.is_intact(thorough=True)]:
        fix = f"isatool toolchain install {' '.join(damaged)}"
        return [DoctorCheck("cache", "failed", f"damaged in {cache.folder}: {', '.join(damaged)}", fix)]
    detail = f"{cache.folder}, with {decimal(free)} free"
    if free < _ROOM_FOR_A_FIRST_RUN:
        return [DoctorCheck("cache", "warning", detail, f"Free some space. Or: {elsewhere}")]
    return [DoctorCheck("cache", "ok", detail)]


def _mirror() -> list[DoctorCheck]:
    mirrors = configured_mirrors()
    with Archive(ToolchainCache.locate().indexes, mirrors) as archive:
        mirror = archive.mirror_of(CATALOGUE["shaderc"].sources[0].suite)
    return [DoctorCheck("mirror", "ok", f"{mirror} answers (mirrors follow {mirrors.origin})")]


def _shaderc(case: Case, timeout: float) -> list[DoctorCheck]:
    spirv = to_spirv(*_uncached(case, "vulkan"), timeout)
    return [DoctorCheck("shaderc", "ok", f"compiles GLSL to SPIR-V ({len(spirv)} bytes)")]


def _compilers(case: Case, timeout: float) -> list[DoctorCheck]:
    def compile_with(name: str, api: Api, label: str) -> list[DoctorCheck]:
        own = case if api in CPU_DRIVERS else load_case(f"{_TRIAL_CASE}_{api}")
        build = compile_offline(*_uncached(own, api), name, target_for(api), timeout).build
        return [DoctorCheck(label, "ok", f"{build.version} compiles for {build.target}")]

    checks, families = [], {family_of(name) for name in find_target(DEFAULT_TARGET).toolchains}
    for entry in list_toolchains().toolchains:
        if entry.component in {*families, "nvrtc"}:
            label, fix = entry.name, f"isatool toolchain install {entry.name}"
            if entry.name == SYSTEM:
                label, fix = f"{SYSTEM} {entry.component}", f"Use {entry.component}-latest in its place."
                fix = fix if entry.component in CATALOGUE else INSTALL_ADVICE
            api = FAMILIES[entry.component].api
            checks += _attempt(label, partial(compile_with, entry.name, api, label), fix)
    return checks


def _uncached(case: Case, api: Api) -> tuple[Path, BuildOptions]:
    """Adds a unique define, since an answer from the compile cache would prove nothing."""
    side = next(side for side in case.sides.values() if side.api == api)
    defines = {**side.options.defines, "ISATOOL_TRIAL": f"at_{time.time_ns()}"}
    return side.source, replace(side.options, defines=defines)


def _system_drivers(timeout: float) -> list[DoctorCheck]:
    inventory = Inventory(timeout)
    inventory.add_system_drivers(list(APIS))
    devices = [access.device for access in inventory.found]
    checks = [DoctorCheck("drivers", "warning", problem) for problem in inventory.problems]
    checks += [
        DoctorCheck(APIS[each.api].title, "ok", f"{each.name} ({each.driver} {each.driver_version})")
        for each in devices
    ]
    checks += _unusable_gpus({(each.vendor_id, each.api) for each in devices if each.kind == "gpu"})
    return checks


def _unusable_gpus(served: set[tuple[int, Api]]) -> Iterator[DoctorCheck]:
    for node in render_nodes():
        packages = _DRIVER_PACKAGES.get(node.vendor_id, {})
        lacking = [api for api in packages if (node.vendor_id, api) not in served]
        if lacking and not node.path.exists():
            fix = "Pass the GPU to the container, such as with --device /dev/dri."
            yield DoctorCheck("GPU", "warning", f"the kernel has a GPU, but {node.path} is not there", fix)
        elif lacking and not node.can_be_opened:
            fix = "Join the group that owns it (usermod -aG render $USER), and log in again."
            yield DoctorCheck("GPU", "warning", f"you may not open {node.path}", fix)
        else:
            for api in lacking:
                yield DoctorCheck(
                    "GPU",
                    "warning",
                    f"{node.path} has no {APIS[api].title} driver",
                    f"Install {packages[api]}.",
                )


def _run(case: Case, timeout: float) -> list[DoctorCheck]:
    with open_bench(case, deadline=timeout) as bench:
        placement = bench.placement
        if not bench.verify().passed:
            raise EnvironmentFailure(
                f"The bundled case {case.name} gives wrong results on {placement.title}."
            )
    checks = [DoctorCheck("run", "ok", f"both APIs give the right results on {placement.title}")]
    if placement.proof:
        checks.append(
            DoctorCheck("timing", "ok", f"both APIs reach one GPU, proven by {PROOF_NAMES[placement.proof]}")
        )
    elif placement.on_cpu:
        detail = "no GPU runs both APIs, so times are the CPU's and give no verdict; listings need no GPU"
        checks.append(DoctorCheck("timing", "warning", detail))
    else:
        checks.append(
            DoctorCheck("timing", "warning", "the drivers give no UUID or PCI address to prove one GPU")
        )
    return checks
