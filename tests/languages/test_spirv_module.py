import struct

from isatool.languages.spirv.module import Op, read_module

PER_ELEMENT = 5369


def module_of(*instructions):
    words = [word for op, *operands in instructions for word in (len(operands) + 1 << 16 | op, *operands)]
    return read_module(struct.pack(f"<{5 + len(words)}I", 0x07230203, 0x10600, 0, 99, 0, *words))


def test_a_buffer_that_only_a_matrix_operations_callback_writes_is_used():
    module = module_of(
        (Op.MEMORY_MODEL, 0, 1),
        (Op.VARIABLE, 1, 10, 12),
        (Op.VARIABLE, 1, 11, 12),
        *[(Op.FUNCTION, 2, 20, 0, 3), (PER_ELEMENT, 4, 30, 31, 21), (Op.FUNCTION_END,)],
        *[(Op.FUNCTION, 2, 21, 0, 3), (Op.STORE, 10, 32), (Op.FUNCTION_END,)],
        *[(Op.FUNCTION, 2, 22, 0, 3), (Op.STORE, 11, 32), (Op.FUNCTION_END,)],
    )
    assert module.used_by(20).keys() == {10}
