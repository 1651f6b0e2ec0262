"""From a GLSL or SPIR-V file to a shader that a Vulkan driver can take."""

import re
from pathlib import Path

from isatool.base.errors import CompileError
from isatool.case.build_options import BuildOptions
from isatool.case.files import included_files, located, text_of
from isatool.case.interface import KernelInterface
from isatool.case.variant import Source, read_source
from isatool.languages.spirv.libshaderc import compile_glsl
from isatool.languages.spirv.module import little_endian
from isatool.languages.spirv.reflect import reflect
from isatool.languages.spirv.shader import Shader
from isatool.languages.spirv.validator import first_fault
from isatool.toolchain.compile_cache import cached
from isatool.toolchain.components import build_id, ensure, shaderc
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE

_ERROR = re.compile(r"^(.+):(\d{1,9}): error: .*", re.MULTILINE)
_UNKNOWN_EXTENSION = re.compile(r"error: '#extension' : extension not supported: (\w+)")
_LINE_DIRECTIVE = re.compile(r"\s*#\s*line\b")
_MOST_QUOTED = 200


def load_shader(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> Shader:
    """Compiled if it is GLSL, reflected, and specialised."""
    return shader_of(read_source(source, options), deadline)


def to_spirv(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> bytes:
    return load_shader(source, options, deadline).spirv


def shader_of(source: Source, deadline: float) -> Shader:
    name, options, key = str(source.path), source.options, shader_inputs(source)
    if source.is_spirv:
        spirv = little_endian(source.content)
        interface = reflect(spirv, options, name)
        warnings = cached(key, str, lambda: _validate(spirv, name, deadline))
    else:
        spirv, warnings = cached(key, tuple[bytes, str], lambda: _compile(source, deadline))
        interface = reflect(spirv, options, name)
    return Shader(
        name=name,
        spirv=spirv,
        interface=interface,
        simd=options.simd,
        robust=options.robust,
        warnings="\n".join(
            filter(None, [warnings, _size_warning(interface, name), _unused_warning(interface, source)])
        ),
    )


def shader_inputs(source: Source) -> object | None:
    """All that the shader depends on, for the key of a cache."""
    inputs = source.inputs()
    return None if inputs is None else (inputs, build_id("shaderc"))


def _size_warning(interface: KernelInterface, name: str) -> str:
    flags = [f"--spec {each.id}={each.value if each.value != 1 else 'N'}" for each in interface.unset_sizes]
    size = " x ".join(map(str, interface.workgroup_size or ()))
    advice = f"Set the size that the application uses: {' '.join(flags)}."
    return f"{name}: warning: the workgroup is only {size}, which changes the code. {advice}" if flags else ""


def _unused_warning(interface: KernelInterface, source: Source) -> str:
    known = {constant.id for constant in interface.spec_constants}
    unused = ", ".join(key for key in source.options.spec if key.isdecimal() and int(key) not in known)
    warning = f"warning: no specialisation constant has the id {unused}, so Vulkan ignores its value."
    return f"{source.path}: {warning}" if unused else ""


def _validate(spirv: bytes, name: str, deadline: float) -> str:
    """Only a warning, since the validator also rejects what is newer than itself."""
    environment, library = shaderc()
    with borrow(environment, "spirv-val", deadline) as worker:
        fault = worker.call(first_fault, str(library), spirv)
    return fault and f"{name}: warning: spirv-val rejects it, so its code may be wrong: {fault}"


def _compile(source: Source, deadline: float) -> tuple[bytes, str]:
    """The stable shaderc keeps listings reproducible, so the newer one gets only what that cannot read."""
    try:
        return _compile_with(*shaderc(), source, deadline)
    except CompileError as error:
        if not (unknown := _UNKNOWN_EXTENSION.search(str(error))):
            raise
    (newer,) = ensure("newer-shaderc")
    spirv, warnings = _compile_with(newer.environment(), newer.main_file, source, deadline)
    return spirv, f"{warnings}\nCompiled by shaderc {newer.record.version}, for {unknown[1]}.".strip()


def _compile_with(
    environment: Environment, library: Path, source: Source, deadline: float
) -> tuple[bytes, str]:
    folders = [str(folder) for folder in source.search_path]
    try:
        with borrow(environment, "shaderc", deadline) as worker:
            return worker.call(
                compile_glsl, str(library), source.text, str(source.path), source.options.defines, folders
            )
    except CompileError as error:
        raise CompileError(_with_first_line_quoted(source.with_its_path(str(error)), source)) from None


def _with_first_line_quoted(messages: str, source: Source) -> str:
    """glslang names neither the line's text nor, in a syntax error, the word that it did not expect."""
    first = _ERROR.search(messages)
    if not first:
        return messages
    file, number = Path(first[1]), int(first[2])
    # A #line can name any file, and any line.
    known = file == source.path or located(file) in included_files(source.path, source.options)
    lines = text_of(file, source.path).split("\n") if known else []
    if not 0 < number <= len(lines) or any(map(_LINE_DIRECTIVE.match, lines)):
        return messages
    quote = f"\n    {lines[number - 1].strip()[:_MOST_QUOTED]}"
    if "unexpected IDENTIFIER" in first[0]:
        quote += "\n    If the application defines a type or macro in this line, set it with -D NAME=VALUE."
    return messages[: first.end()] + quote + messages[first.end() :]
