"""The words of a SPIR-V module, sorted into the tables that reflection reads."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

_MAGIC = b"\x03\x02\x23\x07"
_HEADER_WORDS = 5
# The specification's universal limit. Drivers allocate a table of this many entries.
_MOST_IDS = 0x3FFFFF

Words = tuple[int, ...]


class Malformed(Exception):
    """The message continues "... is not valid SPIR-V: "."""


class Op(IntEnum):
    UNDEF = 1
    SOURCE = 3
    NAME = 5
    MEMBER_NAME = 6
    STRING = 7
    LINE = 8
    EXTENSION = 10
    EXT_INST_IMPORT = 11
    EXT_INST = 12
    MEMORY_MODEL = 14
    ENTRY_POINT = 15
    EXECUTION_MODE = 16
    CAPABILITY = 17
    TYPE_VOID = 19
    TYPE_BOOL = 20
    TYPE_INT = 21
    TYPE_FLOAT = 22
    TYPE_VECTOR = 23
    TYPE_MATRIX = 24
    TYPE_IMAGE = 25
    TYPE_SAMPLER = 26
    TYPE_SAMPLED_IMAGE = 27
    TYPE_ARRAY = 28
    TYPE_RUNTIME_ARRAY = 29
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    TYPE_FUNCTION = 33
    CONSTANT_TRUE = 41
    CONSTANT = 43
    CONSTANT_COMPOSITE = 44
    SPEC_CONSTANT_TRUE = 48
    SPEC_CONSTANT_COMPOSITE = 51
    SPEC_CONSTANT_OP = 52
    FUNCTION = 54
    FUNCTION_PARAMETER = 55
    FUNCTION_END = 56
    FUNCTION_CALL = 57
    VARIABLE = 59
    LOAD = 61
    STORE = 62
    ACCESS_CHAIN = 65
    IN_BOUNDS_ACCESS_CHAIN = 66
    ARRAY_LENGTH = 68
    DECORATE = 71
    MEMBER_DECORATE = 72
    GROUP_DECORATE = 74
    VECTOR_SHUFFLE = 79
    COMPOSITE_EXTRACT = 81
    COPY_OBJECT = 83
    CONVERT_S_TO_F = 111
    CONVERT_U_TO_F = 112
    F_CONVERT = 115
    BITCAST = 124
    I_ADD = 128
    F_ADD = 129
    F_SUB = 131
    I_MUL = 132
    F_MUL = 133
    LOGICAL_AND = 167
    SELECT = 169
    I_EQUAL = 170
    I_NOT_EQUAL = 171
    U_LESS_THAN = 176
    SHIFT_RIGHT_LOGICAL = 194
    BITWISE_OR = 197
    BITWISE_XOR = 198
    BITWISE_AND = 199
    CONTROL_BARRIER = 224
    MEMORY_BARRIER = 225
    LOOP_MERGE = 246
    SELECTION_MERGE = 247
    LABEL = 248
    BRANCH = 249
    BRANCH_CONDITIONAL = 250
    SWITCH = 251
    RETURN = 253
    EXECUTION_MODE_ID = 331
    TYPE_COOPERATIVE_MATRIX = 4456
    CONSTANT_REPLICATE = 4461
    SPEC_CONSTANT_REPLICATE = 4462
    TYPE_ACCELERATION_STRUCTURE = 5341


class Decoration(IntEnum):
    RELAXED_PRECISION = 0
    SPEC_ID = 1
    BLOCK = 2
    BUFFER_BLOCK = 3
    ROW_MAJOR = 4
    ARRAY_STRIDE = 6
    MATRIX_STRIDE = 7
    BUILT_IN = 11
    RESTRICT = 19
    ALIASED = 20
    VOLATILE = 21
    COHERENT = 23
    NON_WRITABLE = 24
    NON_READABLE = 25
    BINDING = 33
    DESCRIPTOR_SET = 34
    OFFSET = 35
    FP_FAST_MATH_MODE = 40
    NO_CONTRACTION = 42


class Storage(IntEnum):
    UNIFORM_CONSTANT = 0
    INPUT = 1
    UNIFORM = 2
    WORKGROUP = 4
    PRIVATE = 6
    PUSH_CONSTANT = 9
    STORAGE_BUFFER = 12
    PHYSICAL_STORAGE_BUFFER = 5349


class SpvInstruction(NamedTuple):
    op: int
    operands: Words


class EntryPoint(NamedTuple):
    model: int
    function: int
    name: str


Decorations = dict[int, int]
"""Each decoration's first operand, or 0 if it has none."""

_TYPES = frozenset(
    [*range(Op.TYPE_VOID, Op.TYPE_POINTER + 1), Op.TYPE_ACCELERATION_STRUCTURE, Op.TYPE_COOPERATIVE_MATRIX]
)
_CONSTANTS = frozenset(
    [
        *range(Op.CONSTANT_TRUE, Op.SPEC_CONSTANT_OP + 1),
        Op.UNDEF,
        Op.CONSTANT_REPLICATE,
        Op.SPEC_CONSTANT_REPLICATE,
    ]
)
# Where instructions take a pointer, which is how a function names a global variable: image texel pointer,
# load, store, the copies, the access chains, array length, copy object, select, and the atomics.
_POINTER_OPERANDS = {
    **dict.fromkeys([60, 61, 65, 66, 67, 68, 70, 83, 227, *range(229, 243), 5614, 5615, 6035], slice(2, 3)),
    **dict.fromkeys([62, 63, 64], slice(0, 2)),
    228: slice(0, 1),
    169: slice(3, 5),
    245: slice(2, None),
    Op.FUNCTION_CALL: slice(2, None),
    # Cooperative matrix loads and stores.
    4457: slice(2, 3),
    4458: slice(0, 1),
    # Untyped access chains and array length, and the loads and stores of NVIDIA's vectors and tensors.
    **dict.fromkeys([4419, 4420, 4423, 4424, 4425], slice(3, 4)),
    **dict.fromkeys([5302, 5359, 5367], slice(2, 3)),
    **dict.fromkeys([5303, 5360, 5368], slice(0, 1)),
}
_FIRST_EXTENSION_OP = 4096


@dataclass
class Module:
    capabilities: list[int] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)
    entry_points: list[EntryPoint] = field(default_factory=list)
    modes: dict[tuple[int, int], Words] = field(default_factory=dict)
    """Maps a function and an execution mode to the operands."""
    names: dict[int, str] = field(default_factory=dict)
    member_names: dict[tuple[int, int], str] = field(default_factory=dict)
    decorations: defaultdict[int, Decorations] = field(default_factory=lambda: defaultdict(dict))
    member_decorations: defaultdict[tuple[int, int], Decorations] = field(
        default_factory=lambda: defaultdict(dict)
    )
    types: dict[int, SpvInstruction] = field(default_factory=dict)
    """Each has the operands that follow its result id."""
    constants: dict[int, tuple[int, SpvInstruction]] = field(default_factory=dict)
    """Each has its type and the operands after its result id. They are in order of definition."""
    variables: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Maps each global variable to its pointer type and storage class."""
    references: dict[int, set[tuple[int, Words]]] = field(default_factory=dict)
    """Maps a function to the functions that it calls and the pointers that it uses, each with any indices."""

    def used_by(self, function: int) -> dict[int, set[Words]]:
        """Returns the global variables that the function, or any that it calls, refers to.

        Each has the indices of its access chains. Any other use reaches all of it, and has no index.
        """
        used: dict[int, set[Words]] = {}
        seen, waiting = {function}, [function]
        while waiting:
            for target, indices in self.references[waiting.pop()]:
                if target in self.variables:
                    used.setdefault(target, set()).add(indices)
                elif target in self.references and target not in seen:
                    seen.add(target)
                    waiting.append(target)
        return used


def little_endian(spirv: bytes) -> bytes:
    """A file may have either byte order, but a driver takes only the host's."""
    if not spirv.startswith(_MAGIC[::-1]) or len(spirv) % 4:
        return spirv
    count = len(spirv) // 4
    return struct.pack(f"<{count}I", *struct.unpack(f">{count}I", spirv))


def read_module(spirv: bytes) -> Module:
    """Operands that are missing raise ValueError or IndexError."""
    module = Module()
    function: set[tuple[int, Words]] | None = None
    extended: list[tuple[set[tuple[int, Words]], Words]] = []
    has_memory_model = False
    for op, operands in instructions(spirv):
        if op == Op.FUNCTION:
            function = module.references[operands[1]] = set()
        elif op == Op.FUNCTION_END:
            function = None
        elif function is not None:
            if op in _POINTER_OPERANDS:
                indices = operands[3:] if op in (Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN) else ()
                function.update((pointer, indices) for pointer in operands[_POINTER_OPERANDS[op]])
            if op >= _FIRST_EXTENSION_OP:
                extended.append((function, operands))
        else:
            has_memory_model |= op == Op.MEMORY_MODEL
            _read_global(module, op, operands)
    if function is not None or not has_memory_model:
        raise Malformed("it is cut short")
    # Extensions call functions too, as when a cooperative matrix is decoded or mapped element by element.
    for caller, operands in extended:
        caller.update((callee, ()) for callee in operands if callee in module.references)
    for entry in module.entry_points:
        if entry.function not in module.references:
            raise Malformed(f"the entry point {entry.name!r} has no code, so the file may be cut short")
    return module


def source_file(spirv: bytes) -> str:
    """Returns the name that the module's debug information has for its source, or an empty one."""
    strings = {}
    for op, operands in instructions(spirv):
        if op == Op.STRING:
            strings[operands[0]] = string_of(operands[1:])
        elif op == Op.SOURCE and len(operands) > 2:
            return strings.get(operands[2], "")
        elif op in _TYPES:
            break
    return ""


def instructions(spirv: bytes) -> Iterator[SpvInstruction]:
    if not spirv.startswith(_MAGIC):
        is_assembly = b"OpCapability" in spirv[:4096]
        raise Malformed(
            "it is assembly text. Run spirv-as on it" if is_assembly else "the magic number is missing"
        )
    if len(spirv) % 4 or len(spirv) < 4 * _HEADER_WORDS:
        raise Malformed("it is cut short")
    words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
    if words[1] >> 16 != 1 or not 0 < words[3] <= _MOST_IDS:
        raise Malformed("its header is damaged")
    at = _HEADER_WORDS
    while at < len(words):
        length = words[at] >> 16
        if length == 0 or at + length > len(words):
            raise Malformed(f"the instruction at byte {4 * at} is damaged or cut short")
        yield SpvInstruction(words[at] & 0xFFFF, words[at + 1 : at + length])
        at += length


def _read_global(module: Module, op: int, operands: Words) -> None:
    if op in _TYPES:
        module.types[operands[0]] = SpvInstruction(op, operands[1:])
    elif op in _CONSTANTS:
        module.constants[operands[1]] = operands[0], SpvInstruction(op, operands[2:])
    match op:
        case Op.CAPABILITY:
            module.capabilities.append(operands[0])
        case Op.EXTENSION:
            module.extensions.append(string_of(operands))
        case Op.ENTRY_POINT:
            module.entry_points.append(EntryPoint(operands[0], operands[1], string_of(operands[2:])))
        case Op.EXECUTION_MODE | Op.EXECUTION_MODE_ID:
            module.modes[operands[0], operands[1]] = operands[2:]
        case Op.NAME:
            module.names[operands[0]] = string_of(operands[1:])
        case Op.MEMBER_NAME:
            module.member_names[operands[0], operands[1]] = string_of(operands[2:])
        case Op.DECORATE:
            module.decorations[operands[0]][operands[1]] = (*operands, 0)[2]
        case Op.MEMBER_DECORATE:
            module.member_decorations[operands[0], operands[1]][operands[2]] = (*operands, 0)[3]
        case Op.GROUP_DECORATE:
            for target in operands[1:]:
                module.decorations[target] |= module.decorations[operands[0]]
        case Op.VARIABLE:
            module.variables[operands[1]] = operands[0], operands[2]


def string_of(words: Words) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")
