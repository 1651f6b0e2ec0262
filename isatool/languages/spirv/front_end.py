"""From a SPIR-V module to a shader that a Vulkan driver can take. Other languages first become a module."""

import re
from pathlib import Path
from typing import cast

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.case.steps import Size
from isatool.case.variant import Variant, read_variant
from isatool.languages.protocol import BufferSizes, FrontEnd, Instrumented, front_end_of
from isatool.languages.spirv.module import Op, little_endian, read_module
from isatool.languages.spirv.reflect import reflect
from isatool.languages.spirv.shader import Shader
from isatool.languages.spirv.validator import first_fault
from isatool.toolchain.compile_cache import cached
from isatool.toolchain.components import build_id, shaderc
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE

_SUBGROUP_CAPABILITY = re.compile("GroupNonUniform|Subgroup|CooperativeMatrix")
_INVALID = "warning: spirv-val rejects it"


class SpirV(FrontEnd[Shader]):
    components = ("shaderc",)
    fixes_launch_shape = True

    def module(self, variant: Variant, deadline: float, with_lines: bool = False) -> tuple[bytes, str]:
        """Returns the module and the warnings. The validator only warns, as it rejects what is newer too."""
        spirv, name = little_endian(variant.content), str(variant.path)
        # This names the damage that the validator could crash on.
        reflect(spirv, variant.options, name)
        environment, library = shaderc()
        with borrow(environment, "spirv-val", deadline) as worker:
            fault = worker.call(first_fault, str(library), spirv)
        return spirv, fault and f"{name}: {_INVALID}, so its code may be wrong: {fault}"

    def load(self, variant: Variant, deadline: float) -> Shader:
        module = cached(self.inputs(variant), tuple[bytes, str], lambda: self.module(variant, deadline))
        return shader_from(*module, variant.options, str(variant.path))

    def reflect(self, variant: Variant, deadline: float) -> KernelInterface:
        return self.load(variant, deadline).interface

    def inputs(self, variant: Variant) -> object | None:
        inputs = variant.inputs()
        return None if inputs is None else (inputs, build_id("shaderc"))

    def interface_of(self, code: Shader) -> KernelInterface:
        return code.interface

    def spirv_of(self, variant: Variant, deadline: float) -> bytes:
        return self.load(variant, deadline).spirv

    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        raise InputError(
            f"--group-size cannot change {variant.path.name}. Sweep its size's constant with --spec."
        )

    def uses_subgroups(self, code: Shader, variant: Variant) -> bool:
        return any(map(_SUBGROUP_CAPABILITY.match, code.interface.capabilities))

    def has_floats(self, code: Shader) -> bool:
        return any(each.op == Op.TYPE_FLOAT for each in read_module(code.spirv).types.values())

    def with_errors(self, code: Shader, variant: Variant, seed: int) -> Shader | None:
        from isatool.languages.spirv.instrument.built_ins import shader_with_errors

        return shader_with_errors(code, seed)

    def instrumented(self, code: Shader, entry: str, sizes: BufferSizes | None) -> Instrumented[Shader]:
        from isatool.languages.spirv.instrument.sanitizer import instrumented_shader

        places = {key: each for key, each in (sizes or {}).items() if not isinstance(key, str)}
        return instrumented_shader(code, None if sizes is None else places)


def shader_of(variant: Variant, deadline: float, *, with_lines: bool = False) -> Shader:
    """Loads a source in any language that compiles to SPIR-V. `with_lines` adds OpLine to the module."""
    front_end = cast(SpirV, front_end_of(variant.path))
    if not with_lines:
        return front_end.load(variant, deadline)
    return shader_from(*front_end.module(variant, deadline, with_lines), variant.options, str(variant.path))


def is_invalid(code: object) -> bool:
    return isinstance(code, Shader) and _INVALID in code.warnings


def load_shader(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> Shader:
    return shader_of(read_variant(source, options), deadline)


def to_spirv(source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> bytes:
    return load_shader(source, options, deadline).spirv


def shader_from(spirv: bytes, warnings: str, options: BuildOptions, name: str) -> Shader:
    """Reflects and specialises a module. It needs no compiler."""
    interface = reflect(spirv, options, name)
    own = (
        f"{name}: warning: {each}" for each in (_unset_size(interface), _unused(interface, options)) if each
    )
    return Shader(
        name=name,
        spirv=spirv,
        interface=interface,
        simd=options.simd,
        robust=options.robust,
        features=options.features,
        warnings="\n".join(filter(None, [warnings, *own])),
    )


def _unset_size(interface: KernelInterface) -> str:
    flags = [f"--spec {each.id}={each.value if each.value != 1 else 'N'}" for each in interface.unset_sizes]
    size = " x ".join(map(str, interface.workgroup_size or ()))
    advice = f"Set the size that the application uses: {' '.join(flags)}."
    return f"the workgroup is only {size}, which changes the code. {advice}" if flags else ""


def _unused(interface: KernelInterface, options: BuildOptions) -> str:
    known = {constant.id for constant in interface.spec_constants}
    unused = ", ".join(key for key in options.spec if key.isdecimal() and int(key) not in known)
    return unused and f"no specialisation constant has the id {unused}, so Vulkan ignores its value."


FRONT_END = SpirV()
