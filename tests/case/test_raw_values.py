"""Views, raw bytes, structs, bit casts and places: what a recorded case is made of."""

import ctypes
import struct
from contextlib import suppress
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.arguments import read_argument, require_consistent
from isatool.case.array_expression import ArrayInterpreter
from isatool.case.binding import bind
from isatool.case.build_options import BuildOptions
from isatool.case.c_tokens import unused_parameters
from isatool.case.contents import initial_contents
from isatool.case.expression import number
from isatool.case.interface import KernelInterface, Parameter
from isatool.case.model import Array, RandomFill, Side, View
from isatool.case.steps import Memory
from isatool.case.storage import decoded, encoded, results_in, stored
from isatool.case.value_types import ElementType, bits_of, to_bytes

TYPES = get_args(ElementType)
PARENT_BYTES = 64


def read(entry):
    return read_argument(entry, "x", {}, Path("/nowhere"), 0)


@st.composite
def sides_with_views(draw):
    arguments = {"parent": Array(type="uint8", shape=(PARENT_BYTES,), fill=RandomFill(0, 0, 256))}
    for index in range(draw(st.integers(1, 4))):
        element, length = draw(st.sampled_from(TYPES)), draw(st.integers(1, 4))
        offset = draw(st.integers(0, PARENT_BYTES - length * bits_of(element) // 8))
        role = draw(st.sampled_from([{}, {"output": True}, {"scratch": True}]))
        arguments[f"v{index}"] = Array(type=element, shape=(length,), fill=View("parent", offset), **role)
    order = draw(st.permutations([*arguments]))
    return Side(
        source=Path("k.cl"),
        api="opencl",
        options=BuildOptions(),
        arguments={name: arguments[name] for name in order},
    )


@given(sides_with_views())
def test_a_view_starts_with_its_parents_bytes(side):
    contents = initial_contents(side)
    for name, view in side.views_of("parent").items():
        assert encoded(contents[name], view.type).tobytes() == contents["parent"].tobytes()[view.span]
        own = set(range(PARENT_BYTES)[view.span])
        sharing = {other for other, each in side.arrays.items() if own & set(range(PARENT_BYTES)[each.span])}
        assert set(side.overlapping(name)) == sharing - {name}


@given(sides_with_views(), st.sets(st.integers(0, PARENT_BYTES - 1), max_size=5))
def test_each_changed_byte_is_judged_by_its_marked_views_or_else_once(side, changed):
    before = initial_contents(side)["parent"]
    after = before.copy()
    after[[*changed]] ^= 1
    results, arrays = results_in(side, "parent", before, after, side.arrays), side.arrays
    for byte in range(PARENT_BYTES):
        covering = [name for name, each in arrays.items() if each.span.start <= byte < each.span.stop]
        showing = [
            name
            for name in covering
            if name in results
            and encoded(results[name], arrays[name].type)[byte - arrays[name].span.start] != before[byte]
        ]
        if byte not in changed:
            assert showing == []
        elif any(arrays[name].output or arrays[name].scratch for name in covering):
            assert showing == [name for name in covering if arrays[name].output]
        else:
            assert len(showing) == 1


@given(
    st.lists(
        st.tuples(
            st.sampled_from([each for each in TYPES if "float16" not in each]),
            st.lists(st.integers(0, 100), min_size=1, max_size=3),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_a_struct_is_laid_out_as_c_does(fields):
    types = [np.ctypeslib.as_ctypes_type(element) * len(values) for element, values in fields]

    class Expected(ctypes.Structure):
        _fields_ = [(f"f{index}", each) for index, each in enumerate(types)]

    expected = Expected(*(each(*values) for each, (_, values) in zip(types, fields, strict=True)))
    assert read({"fields": [{"type": element, "value": values} for element, values in fields]}).data == bytes(
        expected
    )


@given(st.floats(width=32, allow_nan=False))
def test_bfloat16_rounds_to_a_nearest_value_alike_for_scalars_and_arrays(value):
    raw = encoded(stored([value], "bfloat16"), "bfloat16")
    assert raw.tobytes() == to_bytes(value, "bfloat16")
    rounded = float(decoded(raw, "bfloat16")[0])
    assert rounded == pytest.approx(value, rel=2**-8, abs=2**-134) or abs(value) > 3.39e38


@given(st.integers(0, 0x7F800000), st.booleans())
def test_a_bit_cast_goes_there_and_back(magnitude, negative):
    bits = magnitude | negative << 31
    there, back = "bitcast(B, 'float32')", "bitcast(bitcast(B, 'float32'), 'uint32')"
    assert struct.pack("<f", number(there, {"B": bits}, "x")) == struct.pack("<I", bits)
    assert number(back, {"B": bits}, "x") == bits
    arrays = ArrayInterpreter({"B": np.array([bits], np.uint32)})
    assert arrays.array(back, "x").tolist() == [bits]
    assert bytes(arrays.array("bitcast(B, 'uint8', 'uint32')", "x").tolist()) == struct.pack("<I", bits)


WORDS = st.sampled_from(["a", "b", "float32", "bfloat16", "00ff", "0", "-8", "x.bin", "", "1 +", "nan"])
KEYS = st.sampled_from(
    [
        "type",
        "shape",
        "view",
        "offset",
        "fill",
        "expect",
        "bytes",
        "fields",
        "address",
        "addresses",
        "value",
        "0",
        "8",
    ]
)
VALUES = st.recursive(
    WORDS | st.integers(-2, 2**70) | st.floats() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
VALID = [
    {"type": "uint8", "shape": 64, "addresses": {"8": "a"}},
    {"view": "a", "offset": 4, "type": "float32", "shape": 2},
    {"bytes": "00ff"},
    {"address": "a"},
    {"fields": [{"type": "int8", "value": 1}]},
]


@given(st.sampled_from(VALID), st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_entry_is_read_whole_or_refused(entry, changes):
    with suppress(InputError):
        arguments = {"a": read(VALID[0]), "b": read(entry | changes)}
        require_consistent(arguments)
        if isinstance(array := arguments["b"], Array):
            assert 0 <= array.span.start < array.span.stop <= (64 if array.view else array.nbytes)
            assert all(0 <= offset <= array.nbytes - 8 for offset, _ in array.addresses)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("view = 'm', offset = 60, type = 'int32', shape = 2", "byte 68 of m"),
        ("view = 'mm', type = 'int32', shape = 2", "mean 'm'"),
        ("view = 'x', type = 'int32', shape = 2", "no view"),
        ("view = 'm', type = 'int32', shape = 2, fill = 0", "no `fill`"),
        ("offset = 4, type = 'int32', shape = 2", "only a view"),
        ("type = 'int32', shape = 4, addresses = { 0 = 'm', 4 = 'm' }", "byte 0 runs into"),
        ("bytes = 'abc'", "two hexadecimal digits"),
        ("address = 'nothing'", "not a buffer"),
        ("fields = [{ type = 'uint8', value = 256 }]", r"fields\[1\]: uint8 cannot hold 256"),
        ("value = 'bitcast(1, \"float\")'", "not one of the types"),
    ],
)
def test_a_mistake_is_named(side_with, entry, cause):
    with pytest.raises(InputError, match=cause):
        side_with(f"m = {{ type = 'uint8', shape = 64 }}\nx = {{ {entry} }}")


def test_a_raw_file_is_mapped_and_must_have_the_arrays_size(side_with, tmp_path):
    np.arange(4, dtype="<f4").tofile(tmp_path / "case/x.bin")
    values = initial_contents(side_with("x = { type = 'float32', shape = [2, 2], fill = 'x.bin' }"))["x"]
    assert (values.tolist(), values.flags.owndata, values.flags.writeable) == ([[0, 1], [2, 3]], False, False)
    with pytest.raises(InputError, match="has 16 bytes"):
        initial_contents(side_with("x = { type = 'float32', shape = 3, fill = 'x.bin' }"))


class TestBinding:
    def values(self, side, *parameters, by_place=True):
        interface = KernelInterface(entry="main", workgroup_size=None, parameters=parameters)
        return bind(interface, side.launches[0], replace(side, binds_by_place=by_place)).values

    def pushed(self, name, offset, **fields):
        return Parameter(name=name, kind="scalar", dtype="uint8", size=1, offset=offset, **fields)

    def test_a_place_is_not_taken_for_the_name_of_another_push_constant(self, side_with):
        side, parameters = (
            side_with("offset0 = 1\noffset4 = 2"),
            (self.pushed("offset4", 0), self.pushed("n", 4)),
        )
        assert self.values(side, *parameters) == (b"\1", b"\2")
        assert self.values(side, *parameters, by_place=False) == (b"\2", b"\1")

    def test_a_place_is_never_matched_by_order(self, side_with):
        side = side_with("set0_binding1 = { type = 'int8', shape = 4 }")
        buffer = Parameter(name="x", kind="buffer", set=0, binding=0)
        assert self.values(side, buffer, by_place=False) == (Memory("set0_binding1"),)
        with pytest.raises(InputError, match="answers to set0_binding0"):
            self.values(side, buffer)

    @pytest.mark.parametrize(
        ("arguments", "expected"), [("p = 1\nq = 2", (b"\1", b"\2")), ("q = 2", (b"\0", b"\2"))]
    )
    def test_order_counts_all_parameters_or_the_used_ones(self, side_with, arguments, expected):
        assert (
            self.values(side_with(arguments), self.pushed("a", 0, used=False), self.pushed("b", 4))
            == expected
        )


@pytest.mark.parametrize(
    ("text", "unused"),
    [
        ("void k(int a, int b) { f(a); /* b */ } void g(int b) { f(b); }", {"b"}),
        ("#define B b\nvoid k(int a, int b) { f(B); }", {"a"}),
        ("#define N(x) n##x\nvoid k(int a, int b) { f(N(1)); }", set()),
        ('void k(int a, int b) {\n#include "body.h"\n}', set()),
        ("KERNEL(k, a, b) { }", set()),
    ],
)
def test_a_c_parameter_is_unused_only_if_nothing_could_name_it(text, unused):
    assert unused_parameters(text, "k") & {"a", "b"} == unused
