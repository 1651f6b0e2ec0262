"""Mesa's ANV, Intel's Vulkan driver."""

import os
from dataclasses import replace

from isatool.apis.vulkan.compile_job import compile_shader, find_device
from isatool.base.errors import CompileError, DriverCrash, EnvironmentFailure
from isatool.base.interruption import Threads
from isatool.compilers.compiler import CompileJob, Dump, with_interface
from isatool.compilers.intel.mesa_log import MesaLog
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import Target
from isatool.languages.spirv.front_end import shader_of
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

FAMILY: Family = "mesa"
VARIABLE_PREFIXES = ("INTEL_", "ANV_", "NIR_", "MESA_", "BRW_")
DRIVES_GPUS = True
# ANV drops SPIR-V's OpLine, and INTEL_DEBUG=ann names only NIR, in debug builds.
TRACE = None

# Overlays and device selectors have no part in compiling, and may not load beside a private driver.
NO_LAYERS = Environment().with_variables(VK_LOADER_LAYERS_DISABLE="~implicit~", NODEVICE_SELECT="1")


def dump_environment() -> Environment:
    return Environment().with_variables(
        INTEL_DEBUG=",".join(filter(None, ["cs", os.environ.get("INTEL_DEBUG")])),
        MESA_SHADER_CACHE_DISABLE="true",
        VK_ENABLE_PIPELINE_CACHE="false",
    )


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    log = MesaLog(target, is_shared=False)
    log.feed(worker.output())
    log.finish()
    return log.dumps[-1] if log.dumps else None


def compile_for_target(job: CompileJob) -> Dump:
    environment = job.toolchain.environment + stand_in(job.target) + dump_environment() + NO_LAYERS
    with borrow(environment, f"{job.toolchain.name}, compiling {job.variant.path},", job.deadline) as worker:
        with Threads(1) as thread:
            # The driver loads while shaderc works.
            has_device = thread.submit(worker.call, find_device, str(job.toolchain.library))
            shader = shader_of(job.variant, job.deadline)
        if not has_device.result():
            raise job.target.unknown_to(job.toolchain.name)
        try:
            worker.call(compile_shader, shader)
        except CompileError as error:
            raise CompileError(
                f"{error}\n{MesaLog(job.target, is_shared=False).feed(worker.output())}".strip()
            ) from None
        except DriverCrash as error:
            raise DriverCrash(f"{error}\n{shader.warnings}".strip()) from None
        dump = read_dump(worker, shader.interface.entry, job.target)
    if dump is None:
        raise EnvironmentFailure(f"{job.toolchain.name} compiled {job.variant.path}, but printed no listing.")
    return replace(with_interface(dump, shader.interface), warnings=shader.warnings)
