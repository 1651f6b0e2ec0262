"""Time of a compile beside the bare compilers', and a check of offline listings against the drivers' own.

python benchmarks/compile.py [--check]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from isatool.apis.remote import open_remote
from isatool.case.build_options import BuildOptions
from isatool.compilers.intel import igc, mesa
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.live import live_build
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import TARGETS
from isatool.engine.analysis import code_of, program_of
from isatool.engine.devices.discovery import devices_in
from isatool.languages.opencl_c.front_end import load_program
from isatool.languages.spirv.front_end import to_spirv
from isatool.toolchain.components import shaderc
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import close_idle_workers
from isatool.worker.process import Worker

ROOT = Path(__file__).absolute().parent.parent
REPEATS = 7
PLAIN = BuildOptions()
TARGET = TARGETS["tgl"]

# The toolchains hold libraries and no commands, so each bare compiler is the least program that calls one.
BARE_OCLOC = """
import ctypes, sys
argv = [word.encode() for word in ("ocloc", "compile", "-q", "-file", sys.argv[2], "-device", "tgllp")]
sys.exit(ctypes.CDLL(sys.argv[1]).oclocInvoke(len(argv), (ctypes.c_char_p * len(argv))(*argv), *[None] * 12))
"""
BARE_SHADERC = """
import sys
from ctypes import CDLL, c_void_p
library, text = CDLL(sys.argv[1]), open(sys.argv[2], "rb").read()
library.shaderc_compiler_initialize.restype = library.shaderc_compile_into_spv.restype = c_void_p
compiler = c_void_p(library.shaderc_compiler_initialize())
result = library.shaderc_compile_into_spv(compiler, text, len(text), 2, b"k", b"main", None)
sys.exit(library.shaderc_result_get_compilation_status(c_void_p(result)))
"""


def run(environment, folder, *arguments):
    command = environment.command(sys.executable, *map(str, arguments))
    variables = environment.applied_to(dict(os.environ))
    subprocess.run(command, env=variables, cwd=folder, check=True, capture_output=True)


def compile_bare(name, source, folder=".", **variables):
    """The bare shaderc writes nothing, so Mesa compiles the folder's k.spv. With no source, that is all."""
    toolchain = resolve(name, name.split("-")[0])
    if toolchain.family == "igc":
        run(
            toolchain.environment + igc.dump_environment(),
            folder,
            "-Sc",
            BARE_OCLOC,
            toolchain.library,
            source,
        )
        return
    if source:
        run(shaderc()[0], folder, "-Sc", BARE_SHADERC, shaderc()[1], source)
    environment = (
        toolchain.environment + stand_in(TARGET) + mesa.dump_environment().with_variables(**variables)
    )
    run(environment, folder, "-S", ROOT / "benchmarks/bare_vulkan.py", "k.spv")


def times(name, folder):
    """Median seconds of each way to compile matmul. They take turns, so that noise hits all alike."""
    toolchain = resolve(name, name.split("-")[0])
    source = ROOT / ("cl_kernels/matmul.cl" if toolchain.family == "igc" else "shaders/matmul.comp")
    (folder / "k.spv").write_bytes(to_spirv(ROOT / "shaders/matmul.comp", PLAIN))

    def bare():
        compile_bare(name, source, folder)

    def call():
        compile_offline(source, PLAIN, name, TARGET.name)

    def command():
        dump = [sys.executable, "-m", "isatool", "dump", source, "--toolchain", name]
        subprocess.run(dump, check=True, capture_output=True)

    call()
    ways = {"bare": bare, "command": command, "new workers": call, "reused workers": call, "cached": call}
    samples = {way: [] for way in ways}
    for _ in range(REPEATS):
        close_idle_workers()
        for way, job in ways.items():
            os.environ["ISATOOL_NO_COMPILE_CACHE"] = "" if way == "cached" else "1"
            start = time.perf_counter()
            job()
            samples[way].append(time.perf_counter() - start)
    return {way: statistics.median(values) for way, values in samples.items()}


def instructions(listing):
    return code_of(program_of(listing))


def check(name, target):
    """The bundled kernels whose offline code is not what Intel's OpenCL runtime builds on the stand-in."""
    different, environment = [], resolve(name, "igc").environment + stand_in(target)
    (access,) = devices_in("opencl", environment, 60, private=True)
    build = live_build(access.device)
    for source in sorted(ROOT.glob("cl_kernels/*.cl")):
        with Worker(environment + build.environment, name) as worker:
            runtime = open_remote(worker, "opencl", 0, [load_program(source, PLAIN)])
            build.read(worker, runtime.build(0))
        live = build.listing(source, PLAIN)
        if instructions(live) != instructions(compile_offline(source, PLAIN, name, target.name)):
            different.append(source.stem)
    return different


def main():
    if "--check" in sys.argv:
        for target in TARGETS.values():
            for name in (name for name in target.toolchains if name.startswith("igc")):
                print(f"{name:11} {target.name:6} differ: {check(name, target) or 'none'}", flush=True)
        return
    for name in TARGET.toolchains:
        with tempfile.TemporaryDirectory() as folder:
            medians = times(name, Path(folder))
        cells = (
            f"{way} {time * 1000:.0f} ms ({time / medians['bare']:.2f}x)" for way, time in medians.items()
        )
        print(f"{name:12}", ", ".join(cells), flush=True)


if __name__ == "__main__":
    main()
