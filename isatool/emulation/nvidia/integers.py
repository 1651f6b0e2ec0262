"""The meaning of integer, bit and predicate instructions. Uniform ones share it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isatool.emulation.nvidia.syntax import Compute, Form, Meaning, Table
from isatool.emulation.threads import Array

COMPARISONS: dict[str, Compute] = {
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
    "EQ": np.equal,
    "NE": np.not_equal,
}
JOINS: dict[str, Compute] = {"AND": np.bitwise_and, "OR": np.bitwise_or, "XOR": np.bitwise_xor}
INTEGER_TYPES = {
    f"{letter}{8 * size}": f"{kind}{size}" for letter, kind in ("Uu", "Si") for size in (1, 2, 4, 8)
}

_PACKED_TYPES = {"16x2": "u2", "U16x2": "u2", "S16x2": "i2", "U8x4": "u1", "S8x4": "i1"}
_TRUE = ("PT", "UPT")
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def setting_predicates(form: Form, sources: str, test: Compute, operands: list[str]) -> Meaning:
    """The first result joins the test with the last operand, and the second does so with its opposite."""
    join = JOINS[word := form.need(JOINS)]
    first, second, *rest = operands
    if second not in _TRUE:
        return form.means(
            f"p p = {sources} p",
            lambda *values: (join(found := test(*values[:-1]), values[-1]), join(~found, values[-1])),
            operands,
        )
    if word == "AND" and rest[-1] in _TRUE:
        return form.means(f"p = {sources}", test, [first, *rest[:-1]])
    return form.means(
        f"p = {sources} p", lambda *values: join(test(*values[:-1]), values[-1]), [first, *rest]
    )


def _type(form: Form) -> str:
    return INTEGER_TYPES[form.take(("U32", "S32", "U64", "S64"), "S32")]


def _bits_type(form: Form) -> str:
    return "u8" if form.has("64") else "u4"


def _same(value: Array) -> Array:
    return value


def _sum(first: Array, *rest: Array) -> Array:
    for term in rest:
        first = first + term
    return first


def _joined(low: Array, high: Array) -> Any:
    return high.astype(np.uint64) << 32 | low


def _by_element(type: str, compute: Compute) -> Compute:
    """Applies a function to each of the narrow elements of its words."""

    def of_words(*words: Array) -> Any:
        elements = (each[..., None] if each.dtype == bool else each[..., None].view(type) for each in words)
        return np.ascontiguousarray(compute(*elements)).view(np.uint32)[..., 0]

    return of_words


def _packed(form: Form, signature: str, type: str, compute: Compute, operands: list[str]) -> Meaning:
    """The sign of a register applies to each element."""
    negated = [word.startswith("-") and not word.startswith("-0x") for word in operands]

    def signed(*values: Array) -> Any:
        return compute(*(-each if sign else each for each, sign in zip(values, negated[1:], strict=True)))

    words = [word[sign:] for word, sign in zip(operands, negated, strict=True)]
    return form.means(signature, _by_element(type, signed), words)


def _compare(form: Form) -> Meaning:
    test, type = COMPARISONS[form.need(COMPARISONS)], _type(form)
    if not form.has("EX"):
        return setting_predicates(form, f"{type} {type}", test, form.operands)
    *first, joined, low = form.operands
    return setting_predicates(
        form, f"{type} {type} p", lambda a, b, low: np.where(a == b, low, test(a, b)), [*first, low, joined]
    )


def _add(form: Form) -> Meaning:
    if element := _PACKED_TYPES.get(form.take(_PACKED_TYPES)):
        return _packed(form, "u4 = u4 u4", element, _sum, form.operands)
    carries, taken = form.has_predicate(1) + form.has_predicate(2), form.has("X")
    results, sources = form.operands[: 1 + carries], form.operands[1 + carries :]
    if len(sources) != (3 + 2 * taken if form.name.endswith("3") else 2 + taken):
        raise form.unknown()
    terms = sources[:1] + [word for word in sources[1:] if word not in ("RZ", "URZ", "!PT", "!UPT")]
    # From sm_100 on, carries are listed even if they are dropped.
    while results[-1] in _TRUE:
        results, carries = results[:-1], carries - 1
    if not carries and not taken and form.has("64"):
        return form.means(f"u8 = {'u8 ' * len(terms)}", _sum, results + terms)
    types = " ".join("p" if "P" in word else "addend" if carries else "u4" for word in terms)

    def with_carries(*values: Array) -> tuple[Array, ...]:
        total = _sum(*values)
        return total, *(total >= carry << 32 for carry in range(1, carries + 1))

    return form.means(f"u4 {'p ' * carries} = {types}", with_carries if carries else _sum, results + terms)


def _multiply_add(form: Form) -> Meaning:
    form.allow("MOV", "SHL", "IADD")
    type, width, taken = _type(form), form.take(("WIDE", "HI")), "p" * form.has("X")
    carries = form.has_predicate(1)
    if not width:
        if form.operands[1] == "RZ" and not taken:
            return form.means("u4 = u4 u4 u4", lambda a, b, c: c)
        return form.means(f"u4 = u4 u4 u4 {taken}", lambda a, b, *rest: _sum(a * b, *rest))
    if carries and (taken or form.operands[-1].startswith("-")):
        raise form.unknown()

    def wide(a: Array, b: Array, c: Array, *carry: Array) -> Any:
        total = _sum(np.multiply(a, b, dtype=f"{type[0]}8").view(np.uint64), c, *carry)
        result = total if width == "WIDE" else total >> 32
        return (result, total < c) if carries else result

    return form.means(f"{'u8' if width == 'WIDE' else 'u4'} {'p' * carries} = {type} {type} u8 {taken}", wide)


def _scaled_add(form: Form) -> Meaning:
    """The sign of the first source applies after the shift."""
    is_high, extends, taken, carries = form.has("HI"), form.has("SX32"), form.has("X"), form.has_predicate(1)
    operands, shift = list(form.operands), form.number(len(form.operands) - 1 - taken)
    del operands[-1 - taken]
    sign, operands[1 + carries] = operands[1 + carries][0], operands[1 + carries].lstrip("-~")
    has_high = is_high and not extends

    def compute(a: Array, b: Array, *rest: Array) -> Any:
        if has_high:
            a = rest[0] << shift | a >> 32 - shift
        else:
            a = (a.view(np.int32) >> 32 - shift).view(np.uint32) if is_high else a << shift
        total = _sum(~a if sign in "-~" else a, b + 1 if sign == "-" else b, *rest[has_high:])
        return (total, total >= 1 << 32) if carries else total

    sources = f"u4 {'addend' if carries else 'u4'} {'u4' * has_high} {'p' * taken}"
    return form.means(f"u4 {'p' * carries} = {sources}", compute, operands)


def truth_function(table: int, inputs: int = 3) -> Compute:
    """Returns a function of three arrays of bits. Bit `4a + 2b + c` of the table is its value."""
    half, place = 1 << inputs >> 1, 3 - inputs
    if table in (0, (1 << (1 << inputs)) - 1):
        return (lambda *bits: ~(bits[2] ^ bits[2])) if table else (lambda *bits: bits[2] ^ bits[2])
    ones = (1 << half) - 1
    high, low = table >> half, table & ones
    if (high, low) in ((ones, 0), (0, ones)):
        return (lambda *bits: bits[place]) if high else (lambda *bits: ~bits[place])
    if_set, if_clear = truth_function(high, inputs - 1), truth_function(low, inputs - 1)
    shortcuts: list[tuple[bool, Compute]] = [
        (high == low, if_set),
        (low == 0, lambda *bits: bits[place] & if_set(*bits)),
        (high == 0, lambda *bits: ~bits[place] & if_clear(*bits)),
        (high == ones, lambda *bits: bits[place] | if_clear(*bits)),
        (low == ones, lambda *bits: ~bits[place] | if_set(*bits)),
        (high ^ low == ones, lambda *bits: bits[place] ^ if_clear(*bits)),
        (True, lambda *bits: bits[place] & if_set(*bits) | ~bits[place] & if_clear(*bits)),
    ]
    return next(function for applies, function in shortcuts if applies)


def _logic(form: Form) -> Meaning:
    form.need(["LUT"])
    function, join = truth_function(form.number(-2)), JOINS["AND" if form.has("PAND") else "OR"]
    if not form.has_predicate(0):
        return form.means("u4 = u4 u4 u4", function, form.operands[:-2])
    return form.means(
        "p u4 = u4 u4 u4 u4 p", lambda a, b, c, _, p: (join((bits := function(a, b, c)) != 0, p), bits)
    )


def _predicate_logic(form: Form) -> Meaning:
    form.need(["LUT"])
    first, second = truth_function(form.number(-2)), truth_function(form.number(-1))
    return form.means("p p = p p p", lambda *bits: (first(*bits), second(*bits).copy()), form.operands[:-2])


def _funnel_shift(form: Form) -> Meaning:
    is_left, wraps, is_high = form.need(("L", "R")) == "L", form.has("W"), form.has("HI")
    type = INTEGER_TYPES[form.need(("U32", "S32", "U64", "S64"))]
    kind, most = type[0], 8 * int(type[1])

    def compute(low: Array, count: Array, high: Array) -> Any:
        count = count & most - 1 if wraps else np.minimum(count, most)
        if is_left != is_high:
            return low << count if is_left else high.view(f"{kind}4") >> count.view(f"{kind}4")
        both = _joined(low, high)
        return both << count >> 32 if is_left else both.view(f"{kind}8") >> count

    return form.means("u4 = u4 u4 u4", compute)


def _permute(a: Array, selectors: Array, b: Array) -> Any:
    result: Any = 0
    for place in range(4):
        selector = selectors >> 4 * place
        word = np.where(selector & 4, b, a) if selector.size > 1 else b if selector.item() & 4 else a
        byte = word >> 8 * (selector & 3) & 255
        if (selector & 8).any():
            byte = np.where(selector & 8, (byte >> 7) * 255, byte)
        result = result | byte << 8 * place
    return result


def _extreme(signature: str, operands_of: Compute) -> Callable[[Form], Meaning]:
    """The last source chooses the minimum if it is true."""

    def build(form: Form) -> Meaning:
        type, has_floor = _type(form), form.has("RELU")

        def compute(*values: Array) -> Array:
            result, *rest = operands_of(*values[:-1])
            for each in rest:
                result = np.where(values[-1], np.minimum(result, each), np.maximum(result, each))
            return np.maximum(result, 0) if has_floor else result  # type: ignore[no-any-return]

        # Later architectures list predicates that say which source it was, and that nothing reads.
        operands, count = list(form.operands), len(signature.split()) - 1
        if type[1] == "8" and operands[-1] in ("!PT", "!UPT"):
            del operands[-1]
        while len(operands) > count and (unused := [word for word in operands[:2] if word in _TRUE]):
            operands.remove(unused[0])
        if element := _PACKED_TYPES.get(form.take(_PACKED_TYPES)):
            return _packed(form, signature.replace("T", "u4"), element, compute, operands)
        return form.means(signature.replace("T", type), compute, operands)

    return build


def _find_leading_one(form: Form) -> Meaning:
    type, as_shift = _type(form), form.has("SH")

    def compute(a: Array) -> Array:
        place = np.frexp(np.where(a < 0, ~a, a).astype(np.float64))[1] - 1
        return np.where(place < 0, -1, 31 - place) if as_shift else place

    return form.means(f"i4 = {type}", compute)


def _bit_count(form: Form) -> Compute:
    return (lambda count: count & 31) if form.has("W") else (lambda count: np.minimum(count, 32))


def _extend(form: Form) -> Meaning:
    type, limited = _type(form), _bit_count(form)

    def compute(a: Array, bits: Array) -> Any:
        unused = (32 - limited(bits)).view(type)
        return a << unused >> unused

    return form.means(f"{type} = {type} u4", compute)


def _bit_mask(form: Form) -> Meaning:
    limited = _bit_count(form)
    return form.means("u4 = u4 u4", lambda start, bits: (1 << limited(bits)) - 1 << limited(start))


def _dot_product(form: Form) -> Meaning:
    start = 2 * (form.need(("LO", "HI")) == "HI") if form.need(("2A", "4A")) == "2A" else 0
    first, second = INTEGER_TYPES[form.need(INTEGER_TYPES)], INTEGER_TYPES[form.need(INTEGER_TYPES)]

    def compute(a: Array, b: Array, total: Array) -> Array:
        a, b = a[..., None].view(first), b[..., None].view(second)
        for place in range(a.shape[2]):
            total = total + np.multiply(a[..., place], b[..., start + place], dtype=np.int32)
        return total

    return form.means("i4 = u4 u4 i4", compute)


def _absolute_difference(form: Form) -> Meaning:
    type = _type(form)
    return form.means(
        f"{type} = {type} {type} {type}", lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c
    )


def _byte_differences(form: Form) -> Meaning:
    form.need(["U8"])
    apart = _by_element("u1", lambda a, b: np.maximum(a, b) - np.minimum(a, b))
    if form.has("ACC"):
        return form.means(
            "u4 = u4 u4 u4", lambda a, b, c: apart(a, b)[..., None].view("u1").sum(axis=2, dtype="u4") + c
        )
    if form.operands[-1] != "RZ":
        raise form.unknown()
    return form.means("u4 = u4 u4", apart, form.operands[:-1])


def _saturate(form: Form) -> Meaning:
    """I2IP packs two results, below the low half of a third source."""
    limits = np.iinfo(INTEGER_TYPES[form.need(("S8", "U8") if form.name == "I2IP" else INTEGER_TYPES)])
    form.need(["S32"])
    form.need(["SAT"])

    def clamp(a: Array) -> Array:
        return a.clip(limits.min, limits.max)

    if form.name == "I2IP":
        return form.means("i4 = i4 i4 i4", lambda a, b, c: c << 16 | (clamp(a) & 255) << 8 | clamp(b) & 255)
    return form.means("i4 = i4", clamp)


def _chosen_predicates(form: Form, place: int) -> tuple[list[int], list[str]]:
    bits = [bit for bit in range(7) if form.number(-1) >> bit & 1]
    if form.operands[place] not in ("PR", "UPR") or form.number(-1) >> 7:
        raise form.unknown()
    return bits, [f"{form.operands[place][:-1]}{bit}" for bit in bits]


def _pack_predicates(form: Form) -> Meaning:
    shift, (bits, names) = 8 * int(form.take(("B1", "B2", "B3"), "B0")[1]), _chosen_predicates(form, 1)
    kept = ~np.uint32(form.number(-1) << shift)

    def compute(rest: Array, *values: Array) -> Array:
        return _sum(
            rest & kept, *(p * np.uint32(1 << shift + bit) for bit, p in zip(bits, values, strict=True))
        )

    return form.means(f"u4 = u4 {'p ' * len(bits)}", compute, [form.operands[0], form.operands[2], *names])


def _unpack_predicates(form: Form) -> Meaning:
    bits, names = _chosen_predicates(form, 0)
    return form.means(
        f"p {'p ' * len(bits)} = u4",
        lambda a: (a, *(a & 1 << bit != 0 for bit in bits)),
        ["PT", *names, form.operands[1]],
    )


def _move(form: Form) -> Meaning:
    type = _bits_type(form)
    return form.means(f"{type} = {type}", _same)


def _select(form: Form) -> Meaning:
    type = _bits_type(form)
    return form.means(f"{type} = {type} {type} p", lambda a, b, p: np.where(p, a, b))


TABLE: Table = {
    "MOV": _move,
    "S2R": _move,
    "S2UR": _move,
    "CS2R": lambda form: _move(form) if form.has("32") else form.means("u8 = u8", _same),
    "SEL": _select,
    "IADD": _add,
    "IADD3": _add,
    "VIADD": _add,
    "IMAD": _multiply_add,
    "LEA": _scaled_add,
    "IABS": lambda form: form.means("i4 = i4", np.abs),
    "VABSDIFF": _absolute_difference,
    "VABSDIFF4": _byte_differences,
    "I2I": _saturate,
    "I2IP": _saturate,
    "IDP": _dot_product,
    "IMNMX": _extreme("T = T T p", lambda a, b: (a, b)),
    "VIMNMX": _extreme("T = T T p", lambda a, b: (a, b)),
    "VIMNMX3": _extreme("T = T T T p", lambda a, b, c: (a, b, c)),
    "VIADDMNMX": _extreme("T = T T T p", lambda a, b, c: (a + b, c)),
    "ISETP": _compare,
    "LOP3": _logic,
    "PLOP3": _predicate_logic,
    "SHF": _funnel_shift,
    "PRMT": lambda form: form.means("u4 = u4 u4 u4", _permute),
    "POPC": lambda form: form.means("u4 = u4", np.bitwise_count),
    "FLO": _find_leading_one,
    "BREV": lambda form: form.means("u4 = u4", lambda a: _REVERSED_BYTES[a.view(np.uint8)].view(">u4")),
    "SGXT": _extend,
    "BMSK": _bit_mask,
    "P2R": _pack_predicates,
    "UP2UR": _pack_predicates,
    "R2P": _unpack_predicates,
    "UR2UP": _unpack_predicates,
}
