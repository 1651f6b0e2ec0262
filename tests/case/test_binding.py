import struct

import pytest

from isatool.base.errors import InputError
from isatool.case.binding import bind, dispatch_of, require_known_mappings
from isatool.case.interface import KernelInterface, Member, Parameter
from isatool.case.steps import Memory

BUFFERS = "a = { type = 'float32', shape = 4 }\nb = { type = 'float32', shape = 4 }\n"


def buffer(name, **fields):
    return Parameter(name=name, kind="buffer", **fields)


def scalar(name, dtype="int32", **fields):
    return Parameter(name=name, kind="scalar", dtype=dtype, **fields)


def interface(*parameters, size=None):
    return KernelInterface(entry="k", workgroup_size=size, parameters=parameters)


def bound(side, *parameters):
    return bind(interface(*parameters), side.launches[0], side)


def test_names_come_before_order(side_with):
    binding = bound(side_with(BUFFERS + "n = 3"), buffer("x"), scalar("count"), buffer("y", aliases=("A",)))
    assert binding.values == (Memory("b"), struct.pack("i", 3), Memory("a"))
    assert binding.by_order == {"x": "b", "count": "n"}


def test_a_launch_maps_before_names(side_with):
    side = side_with(BUFFERS + "n = 3", launch="arguments = { a = 'b', b = 'a', n = '2 + 2' }")
    assert bound(side, buffer("a"), buffer("b"), scalar("n")).values == (
        Memory("b"),
        Memory("a"),
        b"\4\0\0\0",
    )


def test_names_that_differ_only_in_case_stay_apart(side_with):
    with pytest.raises(InputError, match="number N,"):
        bound(side_with("n = 3"), scalar("n"), scalar("N"))


def test_a_mapping_that_no_kernel_takes_is_a_typo(side_with):
    side = side_with(BUFFERS, launch="arguments = { sorce = 'b' }")
    require_known_mappings([(side, [interface(buffer("source"))]), (side, [interface(buffer("sorce"))])])
    with pytest.raises(InputError, match="mean 'source'"):
        require_known_mappings([(side, [interface(buffer("source"))])])


def test_a_buffer_read_as_other_floats_is_noted(side_with):
    binding = bound(side_with(BUFFERS), buffer("a", dtype="float16"), buffer("b", dtype="uint32"))
    assert binding.reinterpreted == {"a": "float16"}


def test_views_of_one_binding_share_a_buffer(side_with):
    views = [buffer(name, set=0, binding=place) for name, place in (("packed", 0), ("b", 0), ("out", 1))]
    assert bound(side_with(BUFFERS), *views).values == (Memory("b"), Memory("b"), Memory("a"))


def test_a_uniform_block_is_filled_by_member(side_with):
    members = (
        Member(name="n", offset=0, size=4, dtype="uint32"),
        Member(name="p.scale", offset=8, size=8, dtype="float32", lanes=2),
    )
    block = Parameter(name="U", kind="uniform_buffer", members=members, size=16)
    assert bound(side_with("scale = [1, 0.5]\nn = 7"), block).values == (struct.pack("I4xff", 7, 1, 0.5),)


def test_an_opencl_vector_of_three_is_padded(side_with):
    values = bound(side_with("v = [1, 2, 3]"), scalar("v", "int16", lanes=3, index=0)).values
    assert values == (struct.pack("4h", 1, 2, 3, 0),)


@pytest.mark.parametrize(
    ("arguments", "parameter", "message"),
    [
        ("count = 1\nother = 2", scalar("cont"), "mean 'count'"),
        (BUFFERS, scalar("a"), "a as number.*buffer"),
        ("n = 1.5", scalar("n"), "int32, which cannot hold 1.5"),
        ("n = -1", scalar("n", "uint32"), "cannot hold -1"),
        ("n = 1", scalar("n", lanes=4), "takes 4 number"),
        ("n = 1", scalar("n", None), "cannot be reflected"),
        (BUFFERS, buffer("a", size=64), "16 bytes.* 64"),
        (
            "i = {image='r8', shape=[1,1]}",
            Parameter(name="i", kind="storage_image", image_format="r32f"),
            "r32f",
        ),
        (BUFFERS, buffer("a", count=4), "array of descriptors"),
    ],
)
def test_a_mismatch_is_named(side_with, arguments, parameter, message):
    with pytest.raises(InputError, match=message):
        bound(side_with(arguments), parameter)


def test_items_round_up_to_the_workgroup_that_is_fixed_or_borrowed(side_with):
    launch = side_with("").launches[0]
    assert dispatch_of(0, interface(size=(6, 2, 1)), launch, (), (4,)).items == (12, 2, 1)
    assert dispatch_of(0, interface(), launch, (), (5,)).items == (10, 1, 1)
    assert dispatch_of(0, interface(), launch, (), None).group_size is None
    with pytest.raises(InputError, match="fixes it at"):
        dispatch_of(
            0, interface(size=(6, 1, 1)), side_with("", launch="group_size = 4").launches[0], (), None
        )


def test_a_list_fills_an_array_of_descriptors_and_its_last_repeats(side_with):
    side = side_with(f"{BUFFERS}c = {{ type = 'int8', shape = 1 }}", launch="arguments.all = ['b', 'a']")
    values = bound(side, buffer("all", count=3), buffer("rest")).values
    assert values == ((Memory("b"), Memory("a"), Memory("a")), Memory("c"))
    assert len(bound(side, buffer("all", count=None)).values[0]) == 16


def test_a_list_of_parameters_stays_a_vector_even_where_arguments_have_their_names(side_with):
    side = side_with(BUFFERS, top="parameters = { a = 1, b = 2 }", launch="arguments.v = ['a', 'b']")
    assert bound(side, scalar("v", lanes=2)).values == (struct.pack("2i", 1, 2),)


@pytest.mark.parametrize(
    ("listed", "parameter", "message"),
    [
        (["a", "b", "a"], buffer("all", count=2), "2 for all.* 3"),
        (["a", "b"], buffer("all"), "1 for all"),
        (["a"] * 17, buffer("all", count=None), "a length"),
        (["a", "n"], buffer("all", count=2), "all as buffer.*number"),
        (["a", "bb"], buffer("all", count=2), "'bb'.*'b'"),
        (["n", "n"], scalar("all", lanes=2), "cannot name arguments"),
    ],
)
def test_a_wrong_list_is_named(side_with, listed, parameter, message):
    with pytest.raises(InputError, match=message):
        bound(side_with(f"{BUFFERS}n = 1", launch=f"arguments.all = {listed}"), parameter)
