"""A module's global variables, as the parameters of a kernel."""

from typing import Any

from isatool.case.interface import Parameter, ParameterKind
from isatool.languages.spirv.constants import scalar_dtype
from isatool.languages.spirv.layout import Layouts
from isatool.languages.spirv.module import Decoration, Malformed, Module, Op, Storage

_DIMENSIONS = ("1d", "2d", "3d", "cube")
_BUFFER_DIMENSION = 5
_STORAGE_IMAGE = 2
_IMAGE_FORMATS = (
    None, "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f", "r16f",
    "rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm",
    "r8_snorm", "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i", "rgba32ui",
    "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui", "r8ui", "r64ui",
    "r64i",
)  # fmt: skip


def pointee(module: Module, pointer: int) -> int:
    return module.types[pointer].operands[1]


def descriptor(module: Module, layouts: Layouts, variable: int) -> Parameter:
    pointer, storage = module.variables[variable]
    type_id, decorations = pointee(module, pointer), module.decorations[variable]
    count: int | None = 1
    if module.types[type_id].op in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
        type_id, *length = module.types[type_id].operands
        count = layouts.length(length[0]) if length else None
    set_number, binding = decorations.get(Decoration.DESCRIPTOR_SET, 0), decorations.get(Decoration.BINDING)
    names = [module.names.get(variable)]
    if binding is None:
        raise Malformed(f"the resource {names[0] or f'%{variable}'} has no binding")
    fields: dict[str, Any]
    match module.types[type_id].op:
        case Op.TYPE_STRUCT:
            is_storage = (
                storage == Storage.STORAGE_BUFFER or Decoration.BUFFER_BLOCK in module.decorations[type_id]
            )
            fields = _block(module, layouts, type_id, "buffer" if is_storage else "uniform_buffer")
            # The name that the source's expressions start with comes first.
            only_member = (
                module.member_names.get((type_id, 0)) if len(module.types[type_id].operands) == 1 else None
            )
            names += [only_member, module.names.get(type_id)]
        case Op.TYPE_IMAGE:
            fields = _image(module, type_id, "sampled_image")
        case Op.TYPE_SAMPLED_IMAGE:
            fields = _image(module, module.types[type_id].operands[0], "combined_image")
        case Op.TYPE_SAMPLER:
            fields = {"kind": "sampler"}
        case Op.TYPE_ACCELERATION_STRUCTURE:
            fields = {"kind": "acceleration_structure"}
        case _:
            raise Malformed(
                f"the resource at set {set_number}, binding {binding} is of no type that Vulkan can bind"
            )
    if Decoration.NON_WRITABLE in decorations:
        fields["writable"] = False
    if Decoration.NON_READABLE in decorations:
        fields["readable"] = False
    name, *aliases = dict.fromkeys(filter(None, names)) or [f"set{set_number}_binding{binding}"]
    return Parameter(
        name=name, aliases=tuple(aliases), set=set_number, binding=binding, count=count, **fields
    )


def push_constants(module: Module, layouts: Layouts, variable: int) -> list[Parameter]:
    parameters = []
    for member, type_id in layouts.members(pointee(module, module.variables[variable][0])):
        fields: dict[str, Any] = {
            "kind": "scalar",
            "dtype": member.dtype,
            "lanes": member.lanes,
            "members": (member,),
        }
        if module.types[type_id].op == Op.TYPE_POINTER:
            target = pointee(module, type_id)
            fields = {"kind": "pointer", "dtype": layouts.shape(target).dtype, "writable": True}
            if module.types[target].op == Op.TYPE_STRUCT:
                fields = _block(module, layouts, target, "pointer")
        fields["size"] = member.size
        parameters.append(Parameter(name=member.name, offset=member.offset, **fields))
    return parameters


def _block(module: Module, layouts: Layouts, struct: int, kind: ParameterKind) -> dict[str, Any]:
    members = tuple(member for member, _ in layouts.members(struct))
    shape = layouts.shape(struct)
    decorations = [
        module.member_decorations[struct, index] for index in range(len(module.types[struct].operands))
    ]
    return {
        "kind": kind,
        "dtype": shape.dtype,
        "lanes": members[0].lanes if len(members) == 1 else 1,
        "size": shape.size,
        "members": members,
        "readable": any(Decoration.NON_READABLE not in member for member in decorations),
        "writable": kind != "uniform_buffer"
        and any(Decoration.NON_WRITABLE not in member for member in decorations),
    }


def _image(module: Module, image: int, kind: ParameterKind) -> dict[str, Any]:
    sampled_type, dimension, _, arrayed, _, usage, image_format, *_ = module.types[image].operands
    is_storage = usage == _STORAGE_IMAGE
    dimensions = None
    if dimension == _BUFFER_DIMENSION:
        kind = "storage_texel_buffer" if is_storage else "uniform_texel_buffer"
    else:
        kind = "storage_image" if is_storage else kind
        dimensions = _DIMENSIONS[dimension] + ("_array" if arrayed else "")
    return {
        "kind": kind,
        "dtype": scalar_dtype(module.types[sampled_type]),
        "lanes": 4,
        "writable": is_storage,
        "dimensions": dimensions,
        "image_format": _IMAGE_FORMATS[image_format],
    }
