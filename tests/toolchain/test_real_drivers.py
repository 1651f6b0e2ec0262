"""Debian's real packages, from the default cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from isatool.toolchain import host
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.components import cpu_driver, ensure, iga64, shaderc, validation_layer
from isatool.toolchain.environment import Environment
from isatool.toolchain.request import known_names
from isatool.toolchain.resolve import driver_environment, resolve
from tests.toolchain.loading import CREATE_INSTANCE, loaded_by

RUN_KERNEL = """
import numpy, pyopencl as cl
(platform,) = cl.get_platforms()
queue = cl.CommandQueue(context := cl.Context(platform.get_devices()))
values = numpy.zeros(4, "f")
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
source = "kernel void powers(global float *a) { int i = get_global_id(0); a[i] = ldexp(1.0f, i); }"
cl.Program(context, source).build().powers(queue, (4,), None, buffer)
cl.enqueue_copy(queue, values, buffer)
assert values.tolist() == [1, 2, 4, 8], values
"""


@pytest.fixture
def bare_host(monkeypatch):
    """A host with an old C library and nothing else, so that all must come from the cache."""
    monkeypatch.setattr(host, "glibc", lambda: (2, 17))
    monkeypatch.setattr(host, "library_version", lambda _soname: ())


@pytest.mark.parametrize("name", [name for name in known_names() if not name.startswith(("iga", "clang"))])
def test_component_loads(name):
    (installation,) = ensure(name)
    code = f"import ctypes, pyexpat, zlib; ctypes.CDLL({str(installation.main_file)!r})"
    assert installation.main_file.resolve() in loaded_by(installation.environment(), code)


@pytest.mark.parametrize("name", known_names())
def test_component_needs_nothing_from_the_host(name, bare_host):
    (installation,) = ensure(name)
    environment = installation.environment()
    loader, *options = environment.command(str(installation.main_file))
    listing = subprocess.run([loader, "--list", *options], capture_output=True, text=True, check=True).stdout
    found = [line.split(" => ")[1] for line in listing.splitlines() if " => " in line]
    assert found
    assert [path for path in found if not path.startswith(str(installation.cache.folder))] == []


def test_pocl_runs_a_kernel_with_no_programs_on_the_path_from_a_cache_with_spaces(tmp_path, monkeypatch):
    (installation,) = ensure("pocl")
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / "my cache"))
    (tmp_path / "my cache").mkdir()
    ToolchainCache.locate().folder.symlink_to(installation.cache.folder)
    # The linker is started by its full path, and leaves a mark by obeying this variable.
    environment = cpu_driver("opencl").with_variables(
        PATH="/nowhere", PYOPENCL_NO_CACHE="1", LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(tmp_path / "trace")
    )
    # In its default cache PoCL would find the kernel from an earlier run, and link nothing.
    loaded_by(environment.with_variables(POCL_CACHE_DIR=str(tmp_path / "my cache" / "pocl")), RUN_KERNEL)
    traces = "".join(path.read_text() for path in tmp_path.glob("trace.*"))
    assert "linker/../usr/bin/x86_64-linux-gnu-ld.bfd" in traces


def test_three_suites_add_up_in_one_process():
    (old, _), newest = shaderc(), resolve("mesa-latest", "mesa")
    environment = cpu_driver("vulkan") + validation_layer() + old + newest.environment
    code = (
        f"{CREATE_INSTANCE}\nimport ctypes; ctypes.CDLL('libshaderc.so.1'); ctypes.CDLL('libvulkan_lvp.so')"
    )
    loaded = loaded_by(environment, code)
    assert newest.library.resolve() in loaded
    assert "libVkLayer_khronos_validation.so" in {path.name for path in loaded}


@pytest.mark.parametrize("private_loader", [False, True])
def test_preload_from_a_folder_with_spaces(tmp_path, private_loader, request):
    if private_loader:
        request.getfixturevalue("bare_host")
    shim = tmp_path / "a b" / "shim.so"
    shim.parent.mkdir()
    shutil.copy(host.library_dir() / "libdl.so.2", shim)
    base = resolve("mesa-latest", "mesa").environment if private_loader else Environment()
    code = f"import sys; assert sys.prefix == {sys.prefix!r}"
    assert shim in loaded_by(base + Environment(preload=(shim,)), code)


@pytest.mark.parametrize("name", ["igc-1.0", "igc-latest"])
def test_igc_brings_its_own_opencl_runtime(name):
    environment = driver_environment(resolve(name, "igc"))
    runtime = Path(dict(environment.variables)["OCL_ICD_VENDORS"])
    assert runtime.resolve() in loaded_by(environment, f"import ctypes; ctypes.CDLL({str(runtime)!r})")


@pytest.mark.parametrize("version", ["1.0", "latest"])
def test_iga64_assembles(version, tmp_path):
    environment, program = iga64(version)
    (tmp_path / "in.asm").write_text("mov (8|M0) r1.0<1>:f r2.0<8;8,1>:f\n")
    command = environment.command(str(program), "-a", "-p", "12p1", "in.asm", "-o", "out.dat")
    subprocess.run(command, cwd=tmp_path, env=environment.applied_to(dict(os.environ)), check=True)
    assert (tmp_path / "out.dat").stat().st_size in (8, 16)
