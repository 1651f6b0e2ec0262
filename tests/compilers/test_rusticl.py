"""The real rusticl, on stand-ins for an Intel and an AMD GPU."""

from pathlib import Path

import pytest

from isatool.case.build_options import BuildOptions
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import AMD_TARGETS, find_target
from isatool.engine.analysis import program_of
from isatool.toolchain.components import ensure
from isatool.toolchain.environment import Environment
from tests.compilers.test_live import built
from tests.probes.made_up.rig import cc

pytestmark = pytest.mark.slow


KERNELS = """
kernel void adds(global float *x) { x[get_global_id(0)] += 2; }
kernel void adds_too(global int *x) { atomic_add(x + get_local_id(0), 2); }
"""


def rusticl(target, folder):
    (installation,) = ensure("rusticl")
    mover = cc(folder / "moved_folders.so", "-shared", "-fPIC", Path(__file__).with_name("moved_folders.c"))
    environment = installation.environment() + Environment(preload=(mover,))
    environment = environment.with_variables(
        MOVED_TO=str(installation.prefix), RUSTICL_ENABLE="iris,radeonsi"
    )
    if target not in AMD_TARGETS:
        return environment + stand_in(find_target(target))
    shim = installation.main_file.with_name("libamdgpu_noop_drm_shim.so")
    return environment + Environment(preload=(shim,)).with_variables(AMDGPU_GPU_ID=target)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "two.cl").write_text(KERNELS)
    return tmp_path / "two.cl"


@pytest.mark.parametrize(("target", "dialect"), [("bmg", "mesa"), ("navi21", "amdgcn")])
@pytest.mark.parametrize("entry", ["adds", "adds_too"])
def test_the_listing_is_mesas_own_of_the_chosen_kernel(target, dialect, entry, source):
    options = BuildOptions(entry=entry, simd=32)
    gpu, build = built(rusticl(target, source.parent), source, options)
    listing = build.listing(source, options, lambda: 16)
    program = program_of(listing)
    assert (gpu.implementation, listing.build.target, listing.build.simd) == ("rusticl", target, None)
    assert (program.dialect, program.fragment) == (dialect, False)
    assert ("atomic" in listing.text) == (entry == "adds_too")
