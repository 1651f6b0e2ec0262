"""What a kernel takes, in the same words for every API."""

from typing import Literal, NamedTuple

from msgspec import Struct

from isatool.results.finding import SideName

ParameterKind = Literal[
    "buffer",
    "uniform_buffer",
    "scalar",
    "pointer",
    "local",
    "storage_image",
    "sampled_image",
    "combined_image",
    "sampler",
    "storage_texel_buffer",
    "uniform_texel_buffer",
    "acceleration_structure",
]
"""`scalar` is passed by value: a kernel argument or a push constant, vectors and arrays included.
`pointer` is a push constant that holds a buffer's device address. `local` is an OpenCL `local` pointer."""

SPEC_FORMATS = {
    "bool": "<I",
    "int8": "<b",
    "uint8": "<B",
    "int16": "<h",
    "uint16": "<H",
    "int32": "<i",
    "uint32": "<I",
    "int64": "<q",
    "uint64": "<Q",
    "float16": "<e",
    "float32": "<f",
    "float64": "<d",
}
"""The `struct` format of a specialisation constant of each type."""

# Only the application knows the length of an unsized array. With 1, a compiler would drop the indexing.
UNSIZED_ARRAY_LENGTH = 16

_INTEGER_BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
OPENCL_TYPES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    **{name: f"int{bits}" for name, bits in _INTEGER_BITS.items()},
    **{f"u{name}": f"uint{bits}" for name, bits in _INTEGER_BITS.items()},
}


class Member(Struct, kw_only=True, frozen=True):
    """A field of a block. Nested structs are flattened, with dots in the name."""

    name: str
    offset: int
    size: int | None
    """The size in bytes, with the padding of arrays and matrices. None for a runtime array."""
    dtype: str | None
    """Its scalar type, as a case names it. None for mixed types, and for those that a case lacks."""
    lanes: int = 1
    """Components of one vector, or of one column of a matrix."""
    count: int | None = 1
    """The total number of vectors or structs. None for a runtime array."""
    stride: int | None = None
    """The array or matrix stride, in bytes."""
    used: bool = True
    """False for a member of a uniform block or a push constant that the entry point never reads."""


class Parameter(Struct, kw_only=True, frozen=True):
    name: str
    kind: ParameterKind
    aliases: tuple[str, ...] = ()
    """Other names that the source has for it: a block's type, its instance and its only member."""
    dtype: str | None = None
    """The numpy type of the value, of a buffer's elements, or of an image's texels."""
    lanes: int = 1
    readable: bool = True
    writable: bool = False
    size: int | None = None
    """Bytes of a value, or of the fixed part of a block."""
    members: tuple[Member, ...] = ()
    index: int | None = None
    """The argument's position, in OpenCL and CUDA."""
    type_name: str | None = None
    """The name of a type that is not built in, such as a typedef."""
    offset: int | None = None
    """A push constant's offset in its block."""
    set: int | None = None
    binding: int | None = None
    count: int | None = 1
    """The number of descriptors in the binding. None for a runtime array."""
    dimensions: str | None = None
    """An image is `1d`, `2d`, `3d` or `cube`, with `_array` appended if it has layers."""
    image_format: str | None = None
    """A storage image's format, as GLSL spells it: `rgba32f`."""
    used: bool = True
    """False if the entry point does not refer to it, so that it needs no value. In doubt it is True."""

    @property
    def place(self) -> str | None:
        """Returns the name that a shader's parameter answers to, whatever its module calls it."""
        if self.binding is not None:
            return f"set{self.set or 0}_binding{self.binding}"
        return None if self.offset is None else f"offset{self.offset}"

    @property
    def may_be_written(self) -> bool:
        """C lets a kernel cast `const` away from a pointer that it is given."""
        return self.writable or (self.kind == "buffer" and self.index is not None)

    @property
    def descriptors(self) -> int:
        """Returns the binding's descriptor count in the pipeline layout."""
        return self.count or UNSIZED_ARRAY_LENGTH


class SpecConstant(Struct, kw_only=True, frozen=True):
    id: int
    name: str | None
    dtype: str
    default: bool | int | float
    value: bool | int | float
    overridden: bool
    """True if the build options set it."""
    sizes_workgroup: bool = False


class Matrix(NamedTuple):
    """A type of cooperative matrix, after specialisation."""

    use: Literal["A", "B", "accumulator"]
    rows: int
    columns: int
    element: str | None
    """`float16`, `bfloat16`, or `int8` for either sign. None for another encoding."""


class KernelInterface(Struct, kw_only=True, frozen=True):
    entry: str
    workgroup_size: tuple[int, int, int] | None
    """The size after specialisation. None if the kernel leaves it to the launch."""
    parameters: tuple[Parameter, ...]
    """C's are in order. A shader's are sorted by set and binding, and its push constants follow."""
    spec_constants: tuple[SpecConstant, ...] = ()
    push_constant_bytes: int = 0
    local_memory_bytes: int | None = None
    """The size that the source declares. A driver may pad it."""
    matrices: tuple[Matrix, ...] = ()
    """Only matrices of subgroup scope are listed."""
    capabilities: tuple[str, ...] = ()
    """These are SPIR-V's names, such as `Float16`."""
    extensions: tuple[str, ...] = ()

    @property
    def function_name(self) -> str:
        """Returns the entry's name without its namespace and template arguments."""
        return self.entry.partition("<")[0].rpartition("::")[2].strip()

    @property
    def unset_sizes(self) -> list[SpecConstant]:
        """Returns the workgroup-size constants whose defaults cannot be what the application sets.

        `local_size_x_id` defaults to 1, even if a named constant of the same id has another default.
        """
        size = self.workgroup_size or ()
        unset = (each for each in self.spec_constants if each.sizes_workgroup and not each.overridden)
        return [each for each in unset if size == (1, 1, 1) or each.value not in size]


Interfaces = dict[SideName, list[KernelInterface]]
"""Each side has one interface per launch."""
