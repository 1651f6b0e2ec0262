import os

import numpy as np
import pytest

import isatool

KERNEL = """kernel void k(global int *next, global int *y) {
    int spin = get_global_id(0);
    for (int i = 0; i < 300; i++) spin = spin * 31 + (spin >> 7);
    y[%s] = spin;
}"""
CASE = """format = 2
[left]
source = "k.cl"
[launch]
items = 262144
group_size = 16
[arguments]
next = { type = "int32", shape = 1, fill = 0, scratch = true }
y = { type = "int32", shape = 262144, fill = 0, expect = "y.bin" }
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="One core runs workgroups in order.")
@pytest.mark.parametrize(("index", "verified"), [("atomic_inc(next)", None), ("get_global_id(0)", False)])
def test_only_an_output_that_varies_is_excused_from_its_recording(tmp_path, index, verified):
    (tmp_path / "k.cl").write_text(KERNEL % index)
    (tmp_path / "k.toml").write_text(CASE)
    np.arange(262144, dtype="i4").tofile(tmp_path / "y.bin")
    assert isatool.time(tmp_path / "k.toml", plan=isatool.Plan(max_seconds=0.005)).verified is verified
