import tomllib
from typing import get_args

import numpy as np
import pytest

from isatool.base.errors import InputError
from isatool.case.arguments import read_argument
from isatool.case.build_options import BuildOptions
from isatool.case.contents import expected_outputs, initial_contents, poison
from isatool.case.model import Array, Side
from isatool.case.storage import host_type
from isatool.case.value_types import ElementType


@pytest.mark.parametrize("element", get_args(ElementType))
def test_the_default_fill_is_noise_within_its_bounds(side_with, element):
    values = initial_contents(side_with(f"x = {{ type = '{element}', shape = 20000 }}"))["x"]
    low, high = (-1, 1) if "float" in element else (0, 100)
    assert values.dtype == host_type(element)
    assert len(np.unique(values)) >= 100
    assert low <= values.min() < values.max() < high


def test_noise_depends_on_the_seed_and_the_name_alone(side_with):
    x, y = "x = { type = 'float32', shape = 9 }\n", "y = { type = 'float32', shape = 9 }\n"
    both, alone = initial_contents(side_with(y + x)), initial_contents(side_with(x))
    assert (both["x"] == alone["x"]).all()
    assert (both["x"] != both["y"]).all()
    assert (initial_contents(side_with(x, top="seed = 1"))["x"] != alone["x"]).all()


def test_other_fills(side_with, tmp_path):
    np.save(tmp_path / "case" / "w.npy", np.asfortranarray(np.array([[1, 2], [3, 4]], ">i2")))
    side = side_with(
        "r = { type = 'int32', shape = [2, 2], fill = 'range' }\n"
        "c = { type = 'float16', shape = 2, fill = 0.5 }\n"
        "l = { type = 'uint8', shape = [2, 2], fill = [1, 'r[1, 1]'] }\n"
        "w = { type = 'int16', shape = 4, fill = 'w.npy' }\n"
        "o = { type = 'uint8', shape = 4, expect = 'w * 100' }"
    )
    contents = initial_contents(side)
    assert {name: values.tolist() for name, values in contents.items()} == {
        "r": [[0, 1], [2, 3]],
        "c": [0.5, 0.5],
        "l": [[1, 3], [1, 3]],
        "w": [1, 2, 3, 4],
    }
    assert expected_outputs(side, contents)["o"].tolist() == [100, 200, 44, 144]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.array([{}, {}]), "not a .npy file"),
        (np.zeros(2), "holds float64 of shape"),
        (np.zeros(3, np.float32), r"shape \[3\]"),
    ],
)
def test_a_wrong_npy_file_is_refused(side_with, tmp_path, values, message):
    np.save(tmp_path / "case" / "w.npy", values)
    with pytest.raises(InputError, match=message):
        initial_contents(side_with("w = { type = 'float32', shape = 2, fill = 'w.npy' }"))


def test_bounds_must_fit_the_type(side_with):
    with pytest.raises(InputError, match="fit uint8"):
        initial_contents(side_with("x = { type = 'uint8', shape = 2, high = 257 }"))


@pytest.mark.parametrize("element", get_args(ElementType))
def test_the_two_poisons_differ_and_the_first_float_is_a_nan(element):
    first, second = (poison(Array(type=element, shape=(1,), fill=None), attempt) for attempt in (0, 1))
    assert first.tobytes() != second.tobytes()
    assert np.isnan(first) == ("float" in element)


@pytest.mark.parametrize(
    ("element", "limits", "least", "most"),
    [
        ("int8", "", -128, 127),
        ("uint64", "", 0, 2**63),
        ("int32", ", low = 1", 1, 2**30),
        ("float16", ", high = 8", -0.9, 7),
    ],
)
def test_a_wide_fill_has_both_large_and_small_values(tmp_path, element, limits, least, most):
    table = tomllib.loads(f'x = {{ type = "{element}", shape = 4096, fill = "random wide"{limits} }}')["x"]
    array = read_argument(table, "x", {}, tmp_path, 0)
    side = Side(source=tmp_path, api="opencl", options=BuildOptions(), arguments={"x": array})
    values = initial_contents(side)["x"]
    assert values.dtype == element
    assert array.fill.low <= values.min() <= least
    assert most <= values.max() < array.fill.high
    assert np.mean(np.abs(values.astype(float)) < most / 50) > 0.1
