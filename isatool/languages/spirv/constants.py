"""The values of a module's constants after specialisation. Workgroup and array sizes depend on them."""

import operator
import re
import struct
from collections.abc import Callable

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.interface import SPEC_FORMATS, SpecConstant
from isatool.languages.spirv.module import Decoration, Module, Op, SpvInstruction, Words

_BFLOAT16_ENCODING = 0

Scalar = bool | int | float
Value = Scalar | tuple["Value", ...] | None
"""None is a value that reflection cannot work out."""

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_ID = re.compile(r"[0-9]{1,10}")
_BITS = re.compile(r"0x[0-9a-f]+", re.IGNORECASE)


def _divide(left: int, right: int) -> int:
    """Rounds towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


# The operations of OpSpecConstantOp on scalars, by opcode. Operands come in unsigned.
_UNSIGNED: dict[int, Callable[..., int]] = {
    113: int,
    126: operator.neg,
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    134: operator.floordiv,
    137: operator.mod,
    164: operator.eq,
    165: operator.ne,
    166: operator.or_,
    167: operator.and_,
    168: operator.not_,
    170: operator.eq,
    171: operator.ne,
    172: operator.gt,
    174: operator.ge,
    176: operator.lt,
    178: operator.le,
    194: lambda value, by: value >> by % 64,
    196: lambda value, by: value << by % 64,
    197: operator.or_,
    198: operator.xor,
    199: operator.and_,
    200: operator.invert,
}
_SIGNED: dict[int, Callable[..., int]] = {
    114: int,
    135: _divide,
    138: lambda left, right: left - right * _divide(left, right),
    139: operator.mod,
    173: operator.gt,
    175: operator.ge,
    177: operator.lt,
    179: operator.le,
    195: lambda value, by: value >> by % 64,
}


def scalar_dtype(declaration: SpvInstruction) -> str | None:
    """Returns None for a type that is not a scalar, and for bfloat16 and the 8-bit floats."""
    match declaration:
        case (Op.TYPE_BOOL, _):
            name = "bool"
        case (Op.TYPE_INT, (bits, signed)):
            name = f"{'int' if signed else 'uint'}{bits}"
        case (Op.TYPE_FLOAT, (bits,)):
            name = f"float{bits}"
        case _:
            return None
    return name if name in SPEC_FORMATS else None


def element_type(declaration: SpvInstruction) -> str | None:
    """Returns a scalar's type in memory, which unlike that of a constant may be bfloat16."""
    return (
        "bfloat16" if declaration == (Op.TYPE_FLOAT, (16, _BFLOAT16_ENCODING)) else scalar_dtype(declaration)
    )


def specialise(module: Module, settings: dict[str, str], shader: str) -> dict[int, SpecConstant]:
    """Returns the specialisation constants by result id. `settings` are by id or name, and the last wins."""
    constants = {}
    for result, (type_id, instruction) in module.constants.items():
        number = module.decorations[result].get(Decoration.SPEC_ID)
        if number is None or (dtype := scalar_dtype(module.types[type_id])) is None:
            continue
        default = _literal(dtype, instruction)
        constants[result] = SpecConstant(
            id=number,
            name=module.names.get(result),
            dtype=dtype,
            default=default,
            value=default,
            overridden=False,
        )
    # Constants may share an id, and then perhaps only one of them has a name.
    names = {item.id: item.name for item in sorted(constants.values(), key=lambda item: bool(item.name))}
    ids = {str(number): number for number in names} | {item.name: item.id for item in constants.values()}
    texts: dict[int, str] = {}
    declared = {module.decorations[result].get(Decoration.SPEC_ID) for result in module.constants}
    for written, text in settings.items():
        key = str(int(written)) if _ID.fullmatch(written) else written
        if _ID.fullmatch(key) and int(key) not in declared:
            # An application gives one list to many shaders, and Vulkan ignores the ids that one lacks.
            continue
        if key not in ids:
            known = ", ".join(f"{id} ({name})" if name else str(id) for id, name in sorted(names.items()))
            raise InputError(f"{shader} has no specialisation constant {key}. It has {known or 'none'}.")
        texts[ids[key]] = text
    return {
        result: overridden(constant, texts[constant.id]) if constant.id in texts else constant
        for result, constant in constants.items()
    }


def overridden(constant: SpecConstant, text: str) -> SpecConstant:
    form = SPEC_FORMATS[constant.dtype]
    value: Scalar
    try:
        if constant.dtype == "bool":
            value = _BOOLEANS[text.lower()]
        elif _BITS.fullmatch(text):
            # The bytes that an application passed, as `capture` saves them.
            (value,) = struct.unpack(form, int(text, 16).to_bytes(struct.calcsize(form), "little"))
        else:
            number = float(text) if constant.dtype.startswith("float") else int(text, 0)
            (value,) = struct.unpack(form, struct.pack(form, number))
    except (KeyError, ValueError, OverflowError, struct.error):
        name = constant.name or constant.id
        raise InputError(
            f"The specialisation constant {name} is {constant.dtype}, so it cannot be {text!r}."
        ) from None
    return replace(constant, value=value, overridden=True)


def evaluate(module: Module, specialised: dict[int, SpecConstant]) -> dict[int, Value]:
    """Returns every constant's value by result id. Each refers only to earlier ones."""
    values: dict[int, Value] = {}
    for result, (type_id, instruction) in module.constants.items():
        dtype = scalar_dtype(module.types[type_id]) if type_id in module.types else None
        op, operands = instruction
        if result in specialised:
            values[result] = specialised[result].value
        elif op in (Op.CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_COMPOSITE):
            values[result] = tuple(map(values.get, operands))
        elif op in (Op.CONSTANT_REPLICATE, Op.SPEC_CONSTANT_REPLICATE):
            # Of vectors, only a workgroup size matters here, and none is longer than this.
            values[result] = (values.get(operands[0]),) * 3
        elif op == Op.SPEC_CONSTANT_OP:
            values[result] = _operate(module, values, dtype, operands[0], operands[1:])
        else:
            values[result] = _literal(dtype, instruction) if dtype and op != Op.UNDEF else None
    return values


def _literal(dtype: str, instruction: SpvInstruction) -> Scalar:
    if dtype == "bool":
        return instruction.op in (Op.CONSTANT_TRUE, Op.SPEC_CONSTANT_TRUE)
    value: Scalar = struct.unpack_from(
        SPEC_FORMATS[dtype], struct.pack("<2I", *(*instruction.operands, 0, 0)[:2])
    )[0]
    return value


def _operate(module: Module, values: dict[int, Value], dtype: str | None, op: int, operands: Words) -> Value:
    if op == Op.COMPOSITE_EXTRACT:
        value = values.get(operands[0])
        for index in operands[1:]:
            value = value[index] if isinstance(value, tuple) and index < len(value) else None
        return value
    if op == Op.SELECT:
        condition, if_true, if_false = map(values.get, operands)
        return (if_true if condition else if_false) if isinstance(condition, bool) else None
    operation = _SIGNED.get(op) or _UNSIGNED.get(op)
    arguments = []
    for operand in operands:
        value = values.get(operand)
        if not isinstance(value, int):
            return None
        arguments.append(_wrapped(value, module.types[module.constants[operand][0]], signed=op in _SIGNED))
    if operation is None or dtype is None or dtype.startswith("float"):
        return None
    try:
        result = operation(*arguments)
    except ZeroDivisionError:
        return None
    if dtype == "bool":
        return bool(result)
    return _wrapped(result, SpvInstruction(Op.TYPE_INT, (int(dtype.strip("uint")),)), signed=dtype[0] == "i")


def _wrapped(value: int, declaration: SpvInstruction, signed: bool) -> int:
    if declaration.op != Op.TYPE_INT:
        return value
    span = 1 << min(declaration.operands[0], 64)
    return (value + span // 2) % span - span // 2 if signed else value % span
