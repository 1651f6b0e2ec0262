"""What a mnemonic with its modifiers says about its operands."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.nvidia.opcodes import OPCODES, Opcode
from isatool.isa.model import Kind

Results = Literal["none", "first", "predicates", "all but last", "register and predicates"]

_CONDITION = re.compile(r"\.(LT|LE|GT|GE|EQ|NE|NUM|NAN|SAT)U?(?=\.|$)")
_NUMBER_TYPE = re.compile(r"\.(B?F|[SU])(8|16|32|64)(?=\.|$)")
_WIDE = {"64", "S64", "U64", "F64"}
_SHAPE = re.compile(r"\.(?:(16|8)(8)(\d{1,3})|(\d{1,3})x(\d{1,3})x(\d{1,3}))\b")
_ELEMENT_BITS = {"H": 16, "I": 8, "Q": 8, "D": 64, "B": 1, "O": 4}


class Form(Struct, frozen=True, gc=False):
    name: str
    """The mnemonic's first part."""
    opcode: Opcode
    results: Results
    """Which of the leading operands are written."""
    result_type: str
    source_type: str
    result_registers: int
    source_registers: tuple[int, ...]
    """By place. Later sources take one."""
    condition: str


@lru_cache(maxsize=1 << 12)
def form_of(mnemonic: str) -> Form:
    name, *modifiers = mnemonic.split(".")
    if name not in OPCODES:
        raise Garbled(mnemonic)
    opcode = OPCODES[name]
    plain = name.removeprefix("U") if opcode.uniform else name
    types = opcode.type, opcode.type
    if plain in ("F2F", "F2I", "I2F", "F2FP", "I2FP", "FRND"):
        types = _conversion(plain, mnemonic)
        sizes = tuple(2 if type.endswith("64") else 1 for type in types)
    elif opcode.kind is Kind.MATRIX:
        sizes = _matrix_sizes(mnemonic)
    else:
        sizes = _sizes(plain, opcode, set(modifiers))
    condition = opcode.kind is not Kind.WAIT and _CONDITION.search(mnemonic)
    results = "first" if "TRY_ALLOC" in modifiers else _results(plain, opcode.kind)
    return Form(name, opcode, results, *types, sizes[0], sizes[1:], condition[1].lower() if condition else "")


def _results(name: str, kind: Kind) -> Results:
    if kind in (Kind.BRANCH, Kind.WAIT):
        return "none"
    if name.endswith(("SETP", "SETP2")) or name in ("PLOP3", "FCHK"):
        return "predicates"
    if name.startswith("VOTE"):
        return "all but last"
    return "first" if name in ("P2R", "UP2UR", "R2P", "UR2UP") else "register and predicates"


def _sizes(name: str, opcode: Opcode, modifiers: set[str]) -> tuple[int, ...]:
    """Returns the registers in the result, and then in each source."""
    wide = not _WIDE.isdisjoint(modifiers)
    if name == "IMAD":
        # The high half of a product is taken after a 64-bit addition.
        return (2, 1, 1, 2) if "WIDE" in modifiers else (1, 1, 1, 2) if "HI" in modifiers else (1,)
    if name in ("CS2R", "CS2UR", "LEPC"):
        return (1,) if "32" in modifiers else (2,)
    if name in ("FFMA2", "FADD2", "FMUL2"):
        return (2,)
    if name in ("LDC", "LDCU"):
        return (4,) if "128" in modifiers else (2,) if wide else (1,)
    if name == "MATCH":
        return (1, 2) if wide else (1,)
    if name in ("RET", "BRX", "BRXU", "JMX", "JMXU", "CALL", "QSPC", "UTMACCTL"):
        return (1, 2)
    if name == "CCTL" and "E" in modifiers:
        return (1, 2)
    # A funnel shift names both halves itself, and ARRIVES gives the size of its barrier.
    return (2, 2, 2, 2) if opcode.type == "f64" or (wide and name not in ("SHF", "MUFU", "ARRIVES")) else (1,)


def _conversion(name: str, mnemonic: str) -> tuple[str, str]:
    """Returns the result's type and the source's. A 32-bit one is often left out."""
    named = [(letters + bits).lower() for letters, bits in _NUMBER_TYPE.findall(mnemonic)]
    floats = [type for type in named if "f" in type] or ["f32"]
    integer = next((type for type in named if "f" not in type), "s32")
    if name == "F2I":
        return integer, floats[0]
    return floats[0], integer if name.startswith("I") else floats[-1]


def _matrix_sizes(mnemonic: str) -> tuple[int, ...]:
    """D, A, B and C of an m x n x k product, each spread evenly over the lanes."""
    shape, modifiers = _SHAPE.search(mnemonic), mnemonic.split(".")
    if not shape:
        raise Garbled(mnemonic)
    if ".STEP" in mnemonic:
        return (2, 2, 2, 2)
    m, n, k = (int(each) for each in shape.groups() if each)
    bits = 32 if "TF32" in modifiers else 4 if {"S4", "U4"} & set(modifiers) else _ELEMENT_BITS[mnemonic[0]]
    sum_bits = 64 if bits == 64 else 16 if "F16" in modifiers and "F32" not in modifiers else 32
    warps = 4 if "GMMA" in mnemonic else 1
    sparse = 2 if "SP" in modifiers else 1
    matrix_bits = (m * n * sum_bits, m * k * bits // sparse, k * n * bits)
    d, a, b = (max(each // (1024 * warps), 1) for each in matrix_bits)
    return d, a, b, d
