"""How a module's types lie in memory, and the kernel parameters that its global variables make."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from isatool.base.errors import InputError
from isatool.case.interface import Member, Parameter, ParameterKind
from isatool.languages.spirv.constants import Value, element_type, scalar_dtype
from isatool.languages.spirv.module import Decoration, Decorations, Malformed, Module, Op, Storage, Words

_MOST_NESTING = 64
_MOST_MEMBERS = 4096
_POINTER_BYTES = 8
# SPIR-V gives a boolean no size. Vulkan counts it as 32 bits against the shared-memory limit.
_BOOL_BYTES = 4
_WHOLE: list[Words] = [()]
_UNNAMED = re.compile(r"member\d+(\.member\d+)*")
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


class TypeLayout(NamedTuple):
    """`size`, `dtype`, `lanes` and `stride` are as in `Member`, and `items` is its `count`."""

    size: int | None
    alignment: int
    dtype: str | None
    lanes: int = 1
    items: int | None = 1
    stride: int | None = None


class UnknownLength(Exception):
    """An array's length comes from an expression that reflection cannot work out."""


class Layouts:
    """Uses decorated offsets and strides where there are some, and else the rules of std430."""

    def __init__(self, module: Module, values: dict[int, Value], shader: str) -> None:
        self._module = module
        self._values = values
        self._shader = shader
        self._shapes: dict[tuple[int, int | None, bool], TypeLayout] = {}

    def length(self, constant: int) -> int:
        length = self._values.get(constant)
        if not isinstance(length, int):
            raise UnknownLength
        if length < 1:
            raise InputError(
                f"{self._shader} has an array of length {length}. Check its specialisation constants."
            )
        return length

    def shape(self, type_id: int, member: Decorations | None = None, depth: int = 0) -> TypeLayout:
        """`member` has the decorations of the struct member that holds the type. They lay out matrices."""
        if depth > _MOST_NESTING:
            raise InputError(
                f"{self._shader}: its types nest more than {_MOST_NESTING} deep, which is the limit."
            )
        member = member or {}
        key = type_id, member.get(Decoration.MATRIX_STRIDE), Decoration.ROW_MAJOR in member
        if key not in self._shapes:
            self._shapes[key] = self._measure(type_id, member, depth + 1)
        return self._shapes[key]

    def members(self, struct: int, chains: Collection[Words] = ((),)) -> list[tuple[Member, int]]:
        """Returns each member with its type id. Nested structs are flattened, except inside arrays.

        A member is used if one of the access `chains` into the struct can reach it.
        """
        self.shape(struct)
        members = []
        for member in self._flatten(struct, "", 0, chains):
            members.append(member)
            if len(members) > _MOST_MEMBERS:
                raise InputError(
                    f"{self._shader} has a block of more than {_MOST_MEMBERS} members, which is the limit."
                )
        return members

    def _flatten(
        self, struct: int, prefix: str, base: int, chains: Collection[Words]
    ) -> Iterator[tuple[Member, int]]:
        for index, (type_id, offset, shape) in enumerate(self._fields(struct, 0)):
            name = prefix + (self._module.member_names.get((struct, index)) or f"member{index}")
            own = [each[1:] for each in chains if not each or self._values.get(each[0]) in (index, None)]
            op, fields = self._module.types[type_id]
            if op == Op.TYPE_STRUCT and fields:
                yield from self._flatten(type_id, f"{name}.", base + offset, own)
                continue
            size, _, dtype, lanes, count, stride = shape
            member = Member(
                name=name,
                offset=base + offset,
                size=size,
                dtype=dtype,
                lanes=lanes,
                count=count,
                stride=stride,
                used=bool(own),
            )
            yield member, type_id

    def _fields(self, struct: int, depth: int) -> Iterator[tuple[int, int, TypeLayout]]:
        end = 0
        for index, type_id in enumerate(self._module.types[struct].operands):
            decorations = self._module.member_decorations[struct, index]
            shape = self.shape(type_id, decorations, depth)
            offset = decorations.get(Decoration.OFFSET, aligned(end, shape.alignment))
            end = offset + (shape.size or 0)
            yield type_id, offset, shape

    def _measure(self, type_id: int, member: Decorations, depth: int) -> TypeLayout:
        declaration = self._module.types[type_id]
        match declaration:
            case (Op.TYPE_BOOL, _):
                return TypeLayout(_BOOL_BYTES, _BOOL_BYTES, "bool")
            case (Op.TYPE_INT | Op.TYPE_FLOAT, (bits, *_)):
                return TypeLayout(bits // 8, max(1, bits // 8), element_type(declaration))
            case (Op.TYPE_POINTER, _):
                return TypeLayout(_POINTER_BYTES, _POINTER_BYTES, "uint64")
            case (Op.TYPE_VECTOR, (component, lanes)):
                return _vector(self.shape(component, None, depth), lanes)
            case (Op.TYPE_MATRIX, (column, columns)):
                vector = self.shape(column, None, depth)
                if Decoration.ROW_MAJOR in member:
                    scalar = self.shape(self._module.types[column].operands[0], None, depth)
                    vector, columns = _vector(scalar, columns), vector.lanes
                return _array(vector, columns, member.get(Decoration.MATRIX_STRIDE))
            case (Op.TYPE_ARRAY | Op.TYPE_RUNTIME_ARRAY, (element, *length)):
                stride = self._module.decorations[type_id].get(Decoration.ARRAY_STRIDE)
                return _array(
                    self.shape(element, member, depth), self.length(length[0]) if length else None, stride
                )
            case (Op.TYPE_STRUCT, _):
                fields = list(self._fields(type_id, depth))
                dtypes = {shape.dtype for _, _, shape in fields}
                return TypeLayout(
                    max((offset + (shape.size or 0) for _, offset, shape in fields), default=0),
                    max((shape.alignment for _, _, shape in fields), default=1),
                    dtypes.pop() if len(dtypes) == 1 else None,
                )
        raise Malformed(f"type %{type_id} cannot be kept in memory")


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _vector(scalar: TypeLayout, lanes: int) -> TypeLayout:
    return TypeLayout(
        (scalar.size or 0) * lanes, scalar.alignment * (2 if lanes == 2 else 4), scalar.dtype, lanes
    )


def _array(element: TypeLayout, length: int | None, stride: int | None) -> TypeLayout:
    stride = stride or aligned(element.size or 0, element.alignment)
    if length is None:
        return element._replace(size=None, items=None, stride=element.stride or stride)
    return element._replace(
        size=length * stride, items=length * (element.items or 1), stride=element.stride or stride
    )


def pointee(module: Module, pointer: int) -> int:
    return module.types[pointer].operands[1]


def descriptor(module: Module, layouts: Layouts, variable: int, chains: Collection[Words]) -> Parameter:
    """`chains` are the variable's uses, as `Module.used_by` gives them."""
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
            kind: ParameterKind = "buffer" if is_storage else "uniform_buffer"
            fields = _block(module, layouts, type_id, kind, _WHOLE if is_storage or count != 1 else chains)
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
        name=name,
        aliases=tuple(aliases),
        set=set_number,
        binding=binding,
        count=count,
        used=bool(chains),
        **fields,
    )


def push_constants(
    module: Module, layouts: Layouts, variable: int, chains: Collection[Words]
) -> list[Parameter]:
    parameters = []
    for member, type_id in layouts.members(pointee(module, module.variables[variable][0]), chains):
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
                fields = _block(module, layouts, target, "pointer", _WHOLE)
        fields |= {"size": member.size, "used": member.used, "name": member.name}
        if _UNNAMED.fullmatch(member.name):
            older = member.name, member.name.rpartition(".")[2]
            fields |= {"name": f"offset{member.offset}", "aliases": tuple(dict.fromkeys(older))}
        parameters.append(Parameter(offset=member.offset, **fields))
    return parameters


def _block(
    module: Module, layouts: Layouts, struct: int, kind: ParameterKind, chains: Collection[Words]
) -> dict[str, Any]:
    members = tuple(member for member, _ in layouts.members(struct, chains))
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
