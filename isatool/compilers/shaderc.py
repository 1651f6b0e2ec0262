"""From a GLSL or SPIR-V file to a shader that a Vulkan driver can take."""

from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.compilers.cache import cached, stamp
from isatool.compilers.source import Source, read_source
from isatool.compilers.spirv.module import little_endian
from isatool.compilers.spirv.reflect import reflect
from isatool.drivers.shaderc import compile_glsl
from isatool.drivers.vulkan.shader import Shader
from isatool.toolchain.components import shaderc
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE


def load_shader(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> Shader:
    """Compiled if it is GLSL, reflected, and specialised."""
    return shader_of(read_source(source, options), deadline)


def to_spirv(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> bytes:
    return load_shader(source, options, deadline).spirv


def shader_of(source: Source, deadline: float) -> Shader:
    if source.is_spirv:
        spirv, warnings = little_endian(source.content), ""
    else:
        spirv, warnings = cached(shader_inputs(source), tuple[bytes, str], lambda: _compile(source, deadline))
    name, options = str(source.path), source.options
    interface = reflect(spirv, options, name)
    return Shader(
        name=name,
        spirv=spirv,
        interface=interface,
        simd=options.simd,
        robust=options.robust,
        warnings=warnings,
    )


def shader_inputs(source: Source) -> object | None:
    """All that the shader depends on, for the key of a cache."""
    inputs = source.inputs()
    return inputs if inputs is None or source.is_spirv else (inputs, stamp(shaderc()[1]))


def _compile(source: Source, deadline: float) -> tuple[bytes, str]:
    environment, library = shaderc()
    with borrow(environment, "shaderc", deadline) as worker:
        folders = [str(folder) for folder in source.search_path]
        return worker.call(
            compile_glsl, str(library), source.text, str(source.path), source.options.defines, folders
        )
