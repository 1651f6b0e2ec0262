"""rusticl, Mesa's OpenCL, on an AMD GPU, where radeonsi compiles for it."""

import os
import re

from isatool.compilers.amd.radv import with_header
from isatool.compilers.compiler import Dump
from isatool.compilers.intel.rusticl import part_for
from isatool.compilers.targets import Target
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

VARIABLE_PREFIXES = ("AMD_DEBUG", "ACO_", "NIR_", "MESA_", "RUSTICL_")

_SHADER = re.compile(r"^Shader main disassembly:\n(.*?)\n\*\*\* SHADER STATS \*\*\*\n(.*?)\*", re.M | re.S)
_FIGURE = re.compile(r"^(VGPRs|Spilled VGPRs|Code Size): (\d+)", re.MULTILINE)


def dump_environment() -> Environment:
    added = {"AMD_DEBUG": "cs,asm", "RUSTICL_DEBUG": "nir"}
    flags = {name: ",".join(filter(None, [ours, os.environ.get(name)])) for name, ours in added.items()}
    return Environment().with_variables(MESA_SHADER_CACHE_DISABLE="true", **flags)


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    shaders = _SHADER.findall(part_for(worker.output(), entry)[1])
    if not shaders:
        return None
    code, statistics = shaders[-1]
    figures = dict(_FIGURE.findall(statistics.replace("VGPRS", "VGPRs")))
    return Dump(entry, with_header(code, entry, target, figures), simd_width=None)
