"""A kernel whose defines make it quick, wrong or dangerous, and CPU drivers that pass for a GPU."""

import dataclasses

import pytest
from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.compilers.live import LiveBuild
from isatool.compilers.offline import compile_offline
from isatool.engine.run import bench
from isatool.tuning import experiments, labs, tuner
from isatool.tuning.device import builders
from isatool.tuning.edits.protocol import Edit
from isatool.worker import pool

# The loop is nearly all of the time, so no test depends on how well a busy machine can time.
BODY = """
  uint h = i;
#ifndef QUICK
  for (int pass = 0; pass < passes; pass++) h = h * h + 12345u * (h >> 3) + 1u;
#endif
  float value = h == 0x12345678u ? 0.0f : 2.0f * x[i] + 1.0f;
#ifdef WRONG
  value += i == 77u ? 1.0f : 0.0f;
#endif
#ifdef FITTED
  value += abs(x[0] - FITTED) < 1e-5f ? 0.0f : 1.0f;
#endif
#ifdef STRAY
  i += 1u << STRAY;
#endif
#ifdef ENDLESS
  while (x[i] < 9.0f) y[i] += 1.0f;
#endif
#ifdef BROKEN
  no such statement
#endif
  y[i] = value;
}
"""
SOURCES = {
    "k.cl": """#define abs fabs
kernel void k(global const float *x, volatile global float *y, int passes) {
  uint i = get_global_id(0);"""
    + BODY,
    "k.comp": """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Sizes { int passes; };
void main() {
  uint i = gl_GlobalInvocationID.x;"""
    + BODY,
}
CASE = """format = 1
{sides}
launch = {{ items = 8192, group_size = 64 }}
[arguments]
x = {{ type = "float32", shape = 8192 }}
y = {{ type = "float32", shape = 8192, {check} }}
passes = 3000
"""


@pytest.fixture
def write_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source="k.comp", other="", check='expect = "2 * x + 1"'):
        for name, text in SOURCES.items():
            (tmp_path / name).write_text(text)
        (tmp_path / "k.toml").write_text(
            CASE.format(sides=f'{other}\nright = {{ source = "{source}" }}', check=check)
        )
        return tmp_path / "k.toml"

    return write


@pytest.fixture
def edits(monkeypatch):
    """Adds an edit that sets defines, to a catalogue that has no others."""
    known = []
    for module in (tuner, experiments):
        monkeypatch.setattr(module, "propose", lambda *_: known)

    def add(label, *names, values=None, **fields):
        options = BuildOptions(defines=dict.fromkeys(names, 1) | (values or {}))
        known.append(Edit(**{"id": "unroll", "label": label, "slot": label, "options": options} | fields))

    return add


@pytest.fixture
def own_workers(monkeypatch):
    """A shared worker takes no new deadline."""
    monkeypatch.setattr(bench, "borrow", pool.borrow)


class _TigerLake(LiveBuild):
    """Gives the listing that Mesa makes of the same source and options for a GPU that is not here."""

    environment = pool.Environment()

    def __init__(self, device):
        self.driver, self._device = None, device

    def read(self, worker, interface):
        pass

    def listing(self, source, options, launched_width=None):
        listing = compile_offline(source, options, "mesa-25.0", "tgl")
        return replace(listing, build=replace(listing.build, device=self._device.name))


@pytest.fixture
def gpu(monkeypatch):
    place = bench.place

    def on_a_gpu(case, _wanted, *rest):
        placement = place(case, "cpu", *rest)
        for name, access in placement.accesses.items():
            placement.accesses[name] = dataclasses.replace(access, device=replace(access.device, kind="gpu"))
        return placement

    monkeypatch.setattr(bench, "place", on_a_gpu)
    monkeypatch.setattr(labs, "has_gpu_for", lambda *_: True)
    for module in (bench, builders):
        monkeypatch.setattr(module, "live_build", _TigerLake)
