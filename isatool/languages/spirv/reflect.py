"""The interface of one compute entry point of a SPIR-V module."""

from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, choose_entry
from isatool.case.interface import KernelInterface, Matrix, Parameter
from isatool.languages.spirv.capabilities import CAPABILITIES
from isatool.languages.spirv.constants import Value, element_type, evaluate, specialise
from isatool.languages.spirv.layout import (
    Layouts,
    UnknownLength,
    aligned,
    descriptor,
    pointee,
    push_constants,
)
from isatool.languages.spirv.module import (
    Decoration,
    Malformed,
    Module,
    Op,
    SpvInstruction,
    Storage,
    read_module,
)

_GL_COMPUTE, _KERNEL = 5, 6
_LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38
_WORKGROUP_SIZE = 25
# Drivers allocate a table as long as the highest binding number. This is glslang's limit too: with one more,
# Mesa 26.2 never finishes compiling.
_LAST_BINDING = 65_534
_SHARING_A_BINDING = {"sampler", "sampled_image", "combined_image"}
_SUBGROUP_SCOPE = 3
_USES: tuple[Literal["A", "B", "accumulator"], ...] = ("A", "B", "accumulator")


def reflect(spirv: bytes, options: BuildOptions, name: str = "the shader") -> KernelInterface:
    """Checks the structure and the declarations. The code of functions is left to the driver."""
    try:
        return _reflect(read_module(spirv), options, name)
    except Malformed as error:
        raise InputError(f"{name} is not valid SPIR-V: {error}.") from None
    except (LookupError, ValueError, TypeError):
        raise InputError(
            f"{name} is not valid SPIR-V: a declaration is damaged. spirv-val says which."
        ) from None
    except UnknownLength:
        raise InputError(
            f"{name}: cannot work out the length of an array in a block. Make it a plain constant."
        ) from None


def _reflect(module: Module, options: BuildOptions, name: str) -> KernelInterface:
    functions = {entry.name: entry.function for entry in module.entry_points if entry.model == _GL_COMPUTE}
    if not functions:
        is_opencl = any(entry.model == _KERNEL for entry in module.entry_points)
        hint = " It is OpenCL's kind of SPIR-V: give the .cl source." if is_opencl else ""
        raise InputError(f"{name} has no Vulkan compute entry point.{hint}")
    entry = choose_entry(list(functions), options, name)
    specialised = specialise(module, options.spec, name)
    values = evaluate(module, specialised)
    layouts = Layouts(module, values, name)
    used = module.used_by(functions[entry])
    # A lone entry point keeps the resources that it does not use, as its application would bind them.
    visible = used.keys() if len(module.entry_points) > 1 else module.variables.keys()

    def stored_in(*classes: int) -> list[int]:
        return [id for id, (_, storage) in module.variables.items() if storage in classes and id in visible]

    resources = stored_in(Storage.UNIFORM_CONSTANT, Storage.UNIFORM, Storage.STORAGE_BUFFER)
    descriptors = [descriptor(module, layouts, variable, used.get(variable, ())) for variable in resources]
    descriptors.sort(key=lambda parameter: (parameter.set, parameter.binding))
    _check_bindings(descriptors, name)
    blocks = sorted(stored_in(Storage.PUSH_CONSTANT), key=lambda variable: variable not in used)
    pushed = push_constants(module, layouts, blocks[0], used.get(blocks[0], ())) if blocks else []
    pushed.sort(key=lambda parameter: parameter.offset or 0)
    # Constants may share an id, as `local_size_x_id` does with the named constant that a shader reads.
    by_id = {
        item.id: item for item in sorted(specialised.values(), key=lambda item: (item.id, bool(item.name)))
    }
    sizing = {specialised[id].id for id in _size_constants(module, functions[entry]) if id in specialised}
    return KernelInterface(
        entry=entry,
        workgroup_size=_workgroup_size(module, values, functions[entry], name),
        parameters=(*descriptors, *pushed),
        spec_constants=tuple(replace(item, sizes_workgroup=item.id in sizing) for item in by_id.values()),
        push_constant_bytes=aligned(
            max(((item.offset or 0) + (item.size or 0) for item in pushed), default=0), 4
        ),
        local_memory_bytes=_local_memory(
            module, layouts, [id for id in stored_in(Storage.WORKGROUP) if id in used]
        ),
        matrices=_matrices(module, values),
        capabilities=tuple(
            CAPABILITIES[number].name if number in CAPABILITIES else f"Capability{number}"
            for number in module.capabilities
        ),
        extensions=tuple(module.extensions),
    )


def _check_bindings(descriptors: list[Parameter], name: str) -> None:
    for parameter in descriptors:
        if (parameter.binding or 0) > _LAST_BINDING:
            raise InputError(
                f"{name}: {parameter.name} has a binding past {_LAST_BINDING:,}, which is the limit."
            )
    for first, second in pairwise(descriptors):
        clash = first.kind != second.kind and not {first.kind, second.kind} <= _SHARING_A_BINDING
        if clash and (first.set, first.binding) == (second.set, second.binding):
            raise InputError(
                f"{name}: {first.name} and {second.name} are of different kinds, and both are at "
                f"set {first.set}, binding {first.binding}. Give each a binding of its own."
            )


def _built_in_size(module: Module) -> int | None:
    """Returns the WorkgroupSize built-in, which takes precedence over both execution modes."""
    marked = (
        id for id in module.constants if module.decorations[id].get(Decoration.BUILT_IN) == _WORKGROUP_SIZE
    )
    return next(marked, None)


def _size_constants(module: Module, function: int) -> set[int]:
    """Returns the constants that give the workgroup size, and those from which they are computed."""
    built_in = _built_in_size(module)
    found = {*module.modes.get((function, _LOCAL_SIZE_ID), ())} if built_in is None else {built_in}
    # A constant refers only to earlier ones.
    for result, (_, (op, operands)) in reversed(module.constants.items()):
        if result in found and op == Op.SPEC_CONSTANT_OP:
            found.update(operands[1:2] if operands[0] == Op.COMPOSITE_EXTRACT else operands[1:])
        elif result in found and op in (Op.SPEC_CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_REPLICATE):
            found.update(operands)
    return found


def _workgroup_size(
    module: Module, values: dict[int, Value], function: int, name: str
) -> tuple[int, int, int]:
    size: Value = module.modes.get((function, _LOCAL_SIZE))
    if ids := module.modes.get((function, _LOCAL_SIZE_ID)):
        size = tuple(map(values.get, ids))
    if (built_in := _built_in_size(module)) is not None:
        size = values[built_in]
    match size:
        case (int(x), int(y), int(z)):
            if min(x, y, z) < 1:
                raise InputError(f"{name} has the workgroup size {x} x {y} x {z}. Each must be at least 1.")
            return x, y, z
    raise Malformed("its entry point has no workgroup size")


def _local_memory(module: Module, layouts: Layouts, variables: list[int]) -> int | None:
    """Counts as Vulkan's limit does: variables follow one another, but explicit blocks overlap."""
    end = 0
    for variable in variables:
        type_id = pointee(module, module.variables[variable][0])
        try:
            shape = layouts.shape(type_id)
        except UnknownLength:
            return None
        start = 0 if Decoration.BLOCK in module.decorations[type_id] else aligned(end, shape.alignment)
        end = max(end, start + (shape.size or 0))
    return end


def _matrices(module: Module, values: dict[int, Value]) -> tuple[Matrix, ...]:
    matrices = []
    for op, operands in module.types.values():
        if op == Op.TYPE_COOPERATIVE_MATRIX:
            match tuple(map(values.get, operands[1:])):
                case (scope, int(rows), int(columns), int(use)) if scope == _SUBGROUP_SCOPE:
                    matrices.append(
                        Matrix(_USES[use], rows, columns, _matrix_element(module.types[operands[0]]))
                    )
    return tuple(matrices)


def _matrix_element(declaration: SpvInstruction) -> str | None:
    return f"int{declaration.operands[0]}" if declaration.op == Op.TYPE_INT else element_type(declaration)
