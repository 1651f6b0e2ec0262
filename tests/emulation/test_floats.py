"""Checks the floats against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from isatool.emulation import floats

ROUNDINGS = ["nearest", "zero", "up", "down"]
TYPES = [np.float16, np.float32, np.float64]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def rounded(exact, dtype, rounding):
    info, size = np.finfo(dtype), abs(exact)
    power = size.numerator.bit_length() - size.denominator.bit_length()
    step = Fraction(2) ** (max(power - (size < Fraction(2) ** power), info.minexp) - info.nmant)
    away = rounding == ("up" if exact > 0 else "down")
    steps = round(size / step) if rounding == "nearest" else -(-size // step) if away else size // step
    largest = float(info.max)
    value = (
        float(steps * step)
        if steps * step <= largest
        else np.inf
        if away or rounding == "nearest"
        else largest
    )
    return -value if exact < 0 else value


def operands(dtype, seed):
    """Few bits make ties, and the exponents reach both ends of the type."""
    generator, info = np.random.default_rng(seed), np.finfo(dtype)
    bits = generator.choice([2, info.nmant // 2 + 1, info.nmant + 1], 600)
    reach = generator.choice(
        [3, info.nmant + 3, info.maxexp // 2 + info.nmant // 2, info.maxexp + info.nmant], 600
    )
    powers = np.minimum(generator.integers(-reach, reach), info.maxexp - 1)
    return np.ldexp(generator.integers(1 - 2**bits, 2**bits).astype("f8"), powers - bits).astype(dtype)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("dtype", TYPES)
def test_a_multiply_add_is_rounded_once(dtype, rounding):
    a, b, c = (operands(dtype, seed) for seed in range(3))
    c[::5] = np.nan_to_num(-(a * b)[::5])
    exact = [
        Fraction(x) * Fraction(y) + Fraction(z)
        for x, y, z in zip(a.tolist(), b.tolist(), c.tolist(), strict=True)
    ]
    assert floats.fma(a, b, c, rounding).tolist() == [rounded(each, dtype, rounding) for each in exact]


def test_a_tie_that_only_the_wider_sum_has_is_not_taken_for_one():
    a, c = np.array([1 + 2.0**-12], "f4"), np.array([2.0**-100], "f4")
    assert [floats.fma(a, a, each).item() - 1 - 2.0**-11 for each in (c, -c)] == [2.0**-23, 0]


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("dtype", TYPES)
def test_conversions_round_as_asked(dtype, rounding):
    whole = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 200) >> np.arange(200) % 64
    for values in (whole, whole.view("u8"), whole.astype("i4"), operands(np.float64, 0)[:200]):
        expected = [rounded(Fraction(each), dtype, rounding) for each in values.tolist()]
        assert floats.narrowed(values, dtype, rounding).tolist() == expected


def test_conversions_to_integers_saturate():
    values = np.array([np.nan, -np.inf, -2.5, 2.5, 2.0**31, 2.0**63], "f4")
    assert floats.to_integer(values, np.int32).tolist() == [0, -(2**31), -2, 2, 2**31 - 1, 2**31 - 1]
    assert floats.to_integer(values, np.uint64, "up").tolist() == [0, 0, 0, 3, 2**31, 2**63]


def test_flushing_keeps_signs_and_all_that_is_not_subnormal():
    values = np.array([-1e-40, 1e-40, 2.0**-126, -np.inf], "f4")
    assert floats.flushed(values).tobytes() == np.array([-0.0, 0, 2.0**-126, -np.inf], "f4").tobytes()
    assert np.isnan(floats.flushed(np.array([np.nan], "f4"))).all()
