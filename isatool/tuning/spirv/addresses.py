"""Turns storage buffers into pointers that come with the push constants."""

import struct
from collections.abc import Mapping
from math import gcd

from isatool.languages.spirv.layout import pointee
from isatool.languages.spirv.module import Decoration, Module, Op, SpvInstruction, Storage, Words, string_of
from isatool.languages.spirv.pointers import ACCESS_CHAINS, Pointer, access_of, number_of
from isatool.tuning.spirv.code import Code, redeclare

ALIGNMENT = 16
"""Every address is taken to be a multiple of it."""

_CAPABILITIES = (11, 5347)
"""Int64 and PhysicalStorageBufferAddresses."""
_ADDRESSING = 5348
_POINTER_TO_NUMBER, _NUMBER_TO_POINTER = 117, 120
_ALIGNED = 2
_ATOMICS = {*range(227, 243), 5614, 5615, 6035}


def can_be_pointer(code: Code, variable: int) -> bool:
    """A pointer has no length, and the code must do nothing with it but load, store and atomics."""
    pointer, storage = code.module.variables[variable]
    is_block = code.module.types[pointee(code.module, pointer)].op == Op.TYPE_STRUCT
    pushed = (each for id in code.variables_in(Storage.PUSH_CONSTANT) for each in code.users.get(id, ()))
    if any(each.op not in ACCESS_CHAINS for each in pushed):
        return False
    return (storage, is_block, len(code.module.entry_points)) == (Storage.STORAGE_BUFFER, True, 1) and all(
        (each.op in (Op.LOAD, Op.STORE) or each.op in _ATOMICS)
        and id != variable
        and (use := access_of(each)) is not None
        and use.pointer == id
        and not any(code.module.types[type_id].op == Op.TYPE_MATRIX for type_id in code.pointers[id].types)
        for id, each in code.accesses(variable)
    )


def with_addresses(module: bytes, names: Mapping[int, str], first_offset: int) -> bytes:
    """Each distinct name in `names`, which are by variable, becomes a push constant of 8 bytes."""
    code = Code(module)
    spirv, distinct = code.spirv, [*dict.fromkeys(names.values())]

    def physical(pointer: int) -> int:
        return spirv.type(Op.TYPE_POINTER, Storage.PHYSICAL_STORAGE_BUFFER, pointee(code.module, pointer))

    # The validator takes a pushed pointer to 16-bit data for such data, so these lead to a plain word.
    members = {name: _word_pointer(code, [id for id in names if names[id] == name]) for name in distinct}
    block, first_member = _extend_push_constants(code, members, first_offset)

    def address_of(variable: int) -> int:
        name = names[variable]
        member = spirv.type(Op.TYPE_POINTER, Storage.PUSH_CONSTANT, members[name])
        chain = spirv.value(
            Op.ACCESS_CHAIN, member, block, spirv.constant(first_member + distinct.index(name))
        )
        number = spirv.value(
            _POINTER_TO_NUMBER, spirv.type(Op.TYPE_INT, 64, 0), spirv.value(Op.LOAD, members[name], chain)
        )
        return spirv.value(_NUMBER_TO_POINTER, physical(code.module.variables[variable][0]), number)

    moved = {id: each for id, each in code.pointers.items() if each.variable in names}
    for op, operands in spirv.take_code():
        at = 2 if op == Op.LOAD else 0 if op == Op.STORE else None
        if op in ACCESS_CHAINS and operands[1] in moved:
            base = address_of(operands[2]) if operands[2] in names else operands[2]
            spirv.do(op, physical(operands[0]), operands[1], base, *operands[3:])
        elif at is not None and operands[at] in moved:
            end = 3 if op == Op.LOAD else 2
            mask, *rest = operands[end:] or (0,)
            alignment = _alignment(code.module, moved[operands[at]])
            spirv.do(op, *operands[:end], mask | _ALIGNED, alignment, *rest[bool(mask & _ALIGNED) :])
        else:
            spirv.do(op, *operands)
    _remove_variables(code, set(names))
    _allow_pointers(code)
    return spirv.finish(code.module.entry_points[0].function)


def _word_pointer(code: Code, variables: list[int]) -> int:
    spirv = code.spirv
    block = spirv.type(Op.TYPE_STRUCT, spirv.uint, distinct=True)
    spirv.decorate(block, Decoration.BLOCK)
    spirv.decorate(block, 0, Decoration.OFFSET, 0, op=Op.MEMBER_DECORATE)
    if all(each.op == Op.LOAD for variable in variables for _, each in code.accesses(variable)):
        spirv.decorate(block, 0, Decoration.NON_WRITABLE, op=Op.MEMBER_DECORATE)
    return spirv.type(Op.TYPE_POINTER, Storage.PHYSICAL_STORAGE_BUFFER, block)


def _extend_push_constants(code: Code, members: dict[str, int], first_offset: int) -> tuple[int, int]:
    """Returns the block's variable, and the index of the first new member."""
    spirv, old = code.spirv, Words()
    if variables := code.variables_in(Storage.PUSH_CONSTANT):
        variable, pointer = variables[0], code.module.variables[variables[0]][0]
        block = pointee(code.module, pointer)
        old = code.module.types[block].operands
        redeclare(spirv, block, SpvInstruction(Op.TYPE_STRUCT, (block, *old, *members.values())))
        redeclare(spirv, pointer)
        redeclare(spirv, variable)
    else:
        block = spirv.type(Op.TYPE_STRUCT, *members.values(), distinct=True)
        spirv.decorate(block, Decoration.BLOCK)
        variable = spirv.variable(block, Storage.PUSH_CONSTANT)
    annotations = next(
        at
        for at, each in enumerate(spirv.preamble)
        if each.op > Op.CAPABILITY and each.op != Op.EXECUTION_MODE_ID
    )
    for index, name in enumerate(members):
        spirv.preamble.insert(
            annotations, SpvInstruction(Op.MEMBER_NAME, (block, len(old) + index, *_words(name)))
        )
        spirv.decorate(
            block, len(old) + index, Decoration.OFFSET, first_offset + 8 * index, op=Op.MEMBER_DECORATE
        )
    return variable, len(old)


def _alignment(module: Module, pointer: Pointer) -> int:
    steps = [ALIGNMENT]
    for type_id, index in zip(pointer.types, pointer.indices, strict=False):
        op, operands = module.types[type_id]
        if op == Op.TYPE_STRUCT:
            steps.append(module.member_decorations[type_id, number_of(module, index)][Decoration.OFFSET])
        elif op == Op.TYPE_VECTOR:
            steps.append(module.types[operands[0]].operands[0] // 8)
        else:
            steps.append(module.decorations[type_id][Decoration.ARRAY_STRIDE])
    return gcd(*steps)


def _remove_variables(code: Code, variables: set[int]) -> None:
    spirv = code.spirv
    spirv.declarations[:] = (
        each for each in spirv.declarations if each.op != Op.VARIABLE or each.operands[1] not in variables
    )
    kept = []
    for op, operands in spirv.preamble:
        if op == Op.ENTRY_POINT:
            listed = 3 + len(string_of(operands[2:]).encode()) // 4
            operands = (*operands[:listed], *(id for id in operands[listed:] if id not in variables))
        if op not in (Op.NAME, Op.DECORATE) or operands[0] not in variables:
            kept.append(SpvInstruction(op, operands))
    spirv.preamble = kept


def _allow_pointers(code: Code) -> None:
    preamble = code.spirv.preamble
    at = next(at for at, each in enumerate(preamble) if each.op == Op.MEMORY_MODEL)
    preamble[at] = SpvInstruction(Op.MEMORY_MODEL, (_ADDRESSING, preamble[at].operands[1]))
    if code.spirv.version < (1, 5):
        extension = SpvInstruction(Op.EXTENSION, _words("SPV_KHR_physical_storage_buffer"))
        preamble.insert(len(code.module.capabilities), extension)
    missing = (each for each in _CAPABILITIES if each not in code.module.capabilities)
    preamble[:0] = (SpvInstruction(Op.CAPABILITY, (each,)) for each in missing)


def _words(text: str) -> Words:
    data = text.encode()
    return struct.unpack(f"<{len(data) // 4 + 1}I", data + bytes(4 - len(data) % 4))
