"""Mesa's RADV, which gives its listing through VK_KHR_pipeline_executable_properties."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from isatool.apis import binary
from isatool.apis.vulkan.compile_job import compile_shader, find_device
from isatool.base.errors import DriverCrash, EnvironmentFailure
from isatool.compilers.amd import aco_lines
from isatool.compilers.compiler import CompileJob, Dump, with_interface
from isatool.compilers.intel.mesa import NO_LAYERS
from isatool.compilers.targets import Target
from isatool.languages.spirv.front_end import shader_of
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family, Toolchain
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

FAMILY: Family = "radv"
VARIABLE_PREFIXES = ("RADV_", "ACO_", "NIR_", "MESA_")
DRIVES_GPUS = False
TRACE = aco_lines.trace

_SHIM = "libamdgpu_noop_drm_shim.so"
_UNKNOWN_CHIP = re.compile("Unknown family|Failed to find amdgpu GPU")
_STATISTICS = ("Instructions", "Code size", "VGPRs", "Spilled VGPRs", "Scratch size", "LDS size")
_INTERMEDIATES = {"NIR Shader(s)": "final.nir", "ACO IR": aco_lines.IR_FILE}
_REPEAT = re.compile(r"^(.*\n)\s*\(then repeated (\d+) times\)\n", re.MULTILINE)

_chip_names: dict[tuple[str, str], str] = {}
"""Maps a build and a target to the chip name that worked."""


def dump_environment() -> Environment:
    return binary.saving("text").with_variables(MESA_SHADER_CACHE_DISABLE="true")


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    built = binary.take(worker.folder)
    if built is None or "Assembly" not in built.texts:
        return None
    width = built.subgroup_size
    figures = {"Wave size": width} | {name: built.statistics.get(name) for name in _STATISTICS}
    intermediates = {file: built.texts[name] for name, file in _INTERMEDIATES.items() if name in built.texts}
    text = with_header(built.texts["Assembly"], entry, target, figures)
    return Dump(entry, text, width, intermediates=intermediates)


def with_header(code: str, entry: str, target: Target | None, figures: Mapping[str, object]) -> str:
    stated = {"Kernel": entry, "Processor": target and target.generation, **figures}
    header = "".join(f"; {name}: {value}\n" for name, value in stated.items() if value is not None)
    # Reports refer to instructions by line, so each gets its own.
    code = _REPEAT.sub(lambda repeat: repeat[1] * (int(repeat[2]) + 1), code)
    return f"{header}{code.rstrip()}\n"


def compile_for_target(job: CompileJob) -> Dump:
    """Mesa calls a new chip by its processor, and renames it some releases later."""
    key = (job.toolchain.fingerprint, job.target.name)
    for chip in [_chip_names[key]] if key in _chip_names else [job.target.name, job.target.generation]:
        try:
            dump = _compile(job, chip)
        except DriverCrash as crash:
            if not _UNKNOWN_CHIP.search(str(crash)):
                raise
        else:
            _chip_names[key] = chip
            return dump
    raise job.target.unknown_to(job.toolchain.name)


def _compile(job: CompileJob, chip: str) -> Dump:
    shader = shader_of(job.variant, job.deadline, with_lines=job.source_lines)
    environment = job.toolchain.environment + absent_gpu(job.toolchain, chip) + dump_environment() + NO_LAYERS
    if job.source_lines:
        flags = filter(None, ["nirdebuginfo", os.environ.get("RADV_DEBUG")])
        environment = environment.with_variables(RADV_DEBUG=",".join(flags))
    with borrow(environment, f"{job.toolchain.name}, compiling {job.variant.path},", job.deadline) as worker:
        if not worker.call(find_device, str(job.toolchain.library)):
            raise EnvironmentFailure(
                f"{job.toolchain.name} shows no {chip}. From Mesa 26.0 on, RADV needs {_SHIM} beside it: "
                "build with -Dtools=drm-shim, or install mesa-drm-shim."
            )
        worker.call(compile_shader, shader)
        dump = read_dump(worker, shader.interface.entry, job.target)
    if dump is None:
        raise EnvironmentFailure(f"{job.toolchain.name} gave no listing. RADV needs LLVM to disassemble.")
    return replace(with_interface(dump, shader.interface), warnings=shader.warnings)


def absent_gpu(toolchain: Toolchain, chip: str) -> Environment:
    """Uses Mesa's drm-shim where there is one, and else RADV's own null device."""
    folder = toolchain.library.parent
    if shim := next(filter(Path.exists, (folder / _SHIM, folder / "../drm-shim" / _SHIM)), None):
        return Environment(preload=(shim,)).with_variables(AMDGPU_GPU_ID=chip, RADV_FORCE_FAMILY=None)
    return Environment().with_variables(RADV_FORCE_FAMILY=chip)
