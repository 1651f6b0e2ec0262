"""Bundled pairs as driver 580 built them for an H100, where each API unrolls loops in its own way."""

import lzma
from pathlib import Path

import pytest

import isatool

MEASURED_RATIOS = {"matmul": 0.75, "convolution": 0.97, "matvec_int8": 1.13, "nbody": 0.88}


def sass(kernel, api):
    return lzma.decompress(
        (Path(__file__).parent / f"data/h100/{kernel}.{api}.sass.xz").read_bytes()
    ).decode()


@pytest.mark.parametrize(("kernel", "measured"), MEASURED_RATIOS.items())
def test_twins_get_a_ratio_near_the_measured_one_either_way_round(kernel, measured):
    sides = sass(kernel, "opencl"), sass(kernel, "vulkan")
    gap, mirrored = isatool.diff(*sides).gap, isatool.diff(*sides[::-1]).gap
    assert gap.ratio[0] / 1.15 <= measured <= gap.ratio[1] * 1.15
    assert gap.slower == ("left" if kernel == "matmul" else None)
    assert [1 / end for end in mirrored.ratio[::-1]] == pytest.approx(gap.ratio, rel=0.01)


def test_a_bound_from_another_argument_gets_no_ratio_under_one_compiler():
    before = sass("nbody", "vulkan")
    after = before.replace("c[0x0][0x630]", "c[0x0][0x638]")
    assert isatool.diff(before, before).gap.ratio == (1, 1)
    assert isatool.diff(before, after).gap is None
