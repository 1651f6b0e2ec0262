"""The quick part of benchmarks/oracle.py."""

from pathlib import Path

import pytest

from benchmarks.oracle import ROOT, check, compare_bytes
from tests.isa.listings import last_of

KERNELS = Path(__file__).parent / "kernels"


@pytest.mark.parametrize(
    ("source", "toolchain", "target"),
    [
        (ROOT / "shaders/matmul.comp", "mesa-22.3", "tgl"),
        (ROOT / "shaders/histogram.comp", "mesa-25.0", "bmg"),
        (ROOT / "shaders/downsample.comp", "mesa-latest", "dg2"),
        (ROOT / "cl_kernels/matmul.cl", "igc-1.0", "tgl"),
        (KERNELS / "rare_forms.comp", "mesa-25.0", "icl"),
        (KERNELS / "rare_forms.comp", "mesa-latest", "ptl"),
        (KERNELS / "rare_forms.cl", "igc-latest", "bmg"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_listings_agree_with_headers_and_iga64(source, toolchain, target):
    tally, problems = check(source, toolchain, target)
    assert problems == []
    assert tally["agree to the byte"] > 0.7 * tally["instructions"] > 0


def test_the_oracle_notices_one_wrong_byte():
    move = last_of("mov (1|M0) r2.0<1>:w r3.1<0;1,0>:w")
    assert compare_bytes(move, {"d": {(2, 0), (2, 1)}, "s": {(3, 2), (3, 3)}}) == []
    ((excuse, _),) = compare_bytes(move, {"d": {(2, 0), (2, 1)}, "s": {(3, 2)}})
    assert excuse is None
