"""`isatool corpus` beside the bare compilers, its rerun, and its memory. Shaders need `glslc`.

    python benchmarks/corpus.py [--kernels 200] [--memory-kernels 2000] [--api vulkan opencl]

Each baseline runs on the same cores, has the compiler's listing turned on, and analyses nothing. For shaders
it is a shell loop under `xargs -P`, which starts glslc and then each Mesa once for each shader. For OpenCL it
is IGC's own time: one process for each core loads ocloc once, and compiles its share of the kernels.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

import psutil

from isatool.compilers.intel import igc, mesa
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.toolchain.cache import cache_root
from isatool.toolchain.components import ensure
from isatool.toolchain.resolve import resolve

ROOT = Path(__file__).parents[1]
TOOLCHAINS = {"vulkan": ("mesa-22.3", "mesa-25.0"), "opencl": ("igc-1.0", "igc-latest")}
FOLDERS = {"vulkan": ("shaders", ".comp"), "opencl": ("cl_kernels", ".cl")}
CORES = len(os.sched_getaffinity(0))

# ocloc writes its binary, and IGC its dumps, into the process's folder.
IN_PROCESS_OCLOC = """
import ctypes, glob, os, sys
ocloc = ctypes.CDLL(sys.argv[1])
for source in sys.argv[sys.argv.index("--") + 1:]:
    words = ["ocloc", "compile", "-q", "-file", source, *sys.argv[2:sys.argv.index("--")]]
    argv = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
    assert ocloc.oclocInvoke(len(argv), argv, *[None] * 12) == 0 and glob.glob("igc/*.asm")
    for dump in glob.glob("igc/*"):
        os.remove(dump)
"""


def write_kernels(folder, count, api):
    """The two bundled matrix products at eight tile heights. A factor makes the code of each its own."""
    folder.mkdir()
    variants = product(range(2, 10_000), range(1, 9), ("matmul", "matmul_rows"))
    source, suffix = FOLDERS[api]
    for factor, rows, name in islice(variants, count):
        text = (ROOT / source / f"{name}{suffix}").read_text()
        assert text.count("#define ROWS 8") == text.count("] = acc[r];") == 1
        text = text.replace("#define ROWS 8", f"#define ROWS {rows}")
        (folder / f"{name}_{rows}_{factor}{suffix}").write_text(
            text.replace("] = acc[r];", f"] = acc[r] * {factor}.5f;")
        )


def in_environment(environment, *command):
    applied = environment.applied_to(dict(os.environ))
    variables = [f"{name}={value}" for name, value in applied.items() if os.environ.get(name) != value]
    return shlex.join(["env", *variables, *environment.command(*map(str, command))])


def shell_loop(scratch, folder):
    lines = ["set -e", 'cd "$(mktemp -d -p .)"', 'glslc --target-env=vulkan1.3 "$1" -o k.spv']
    for name in TOOLCHAINS["vulkan"]:
        environment = (
            resolve(name, "mesa").environment + stand_in(find_target("tgl")) + mesa.dump_environment()
        )
        program = in_environment(environment, sys.executable, "-S", ROOT / "benchmarks/bare_vulkan.py")
        lines += [f"{program} k.spv 2> listing", "grep -q 'Native code' listing"]
    (scratch / "one.sh").write_text("\n".join([*lines, 'rm -r "$PWD"']))
    files = "\0".join(map(str, sorted(folder.iterdir())))
    command = ["xargs", "-0", "-n1", f"-P{CORES}", "sh", "one.sh"]
    start = time.perf_counter()
    subprocess.run(command, input=files, text=True, cwd=scratch, check=True)
    return time.perf_counter() - start


def igc_in_process(scratch, folder):
    """IGC gets the device arguments and the dump filter that isatool gives it, so that it does equal work."""
    files, rounds = sorted(folder.iterdir()), []
    for toolchain in (resolve(name, "igc") for name in TOOLCHAINS["opencl"]):
        environment = toolchain.environment + igc.dump_environment() + igc.FEWER_DUMPS
        device = igc.runtime_flags(find_target("tgl"), igc.is_igc1(toolchain))
        program = (sys.executable, "-Sc", IN_PROCESS_OCLOC, toolchain.library, *device, "--")
        rounds.append([in_environment(environment, *program, *files[core::CORES]) for core in range(CORES)])
    start = time.perf_counter()
    for commands in rounds:
        running = [
            subprocess.Popen(shlex.split(each), cwd=tempfile.mkdtemp(dir=scratch), stdout=subprocess.DEVNULL)
            for each in commands
        ]
        assert [process.wait() for process in running] == [0] * CORES
    return time.perf_counter() - start


def corpus(scratch, folder, api, watch=False):
    """Seconds, and with `watch` the peak memory of the command and of all its processes together."""
    cache = scratch / f"cache-{folder.name}"
    if not cache.exists():
        cache.mkdir()
        (cache / "toolchains").symlink_to(cache_root() / "toolchains")
    left, right = TOOLCHAINS[api]
    command = [sys.executable, "-m", "isatool", "corpus", folder, "--left", left, "--right", right]
    start, own, tree = time.perf_counter(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=scratch, env=os.environ | {"ISATOOL_CACHE": str(cache)}, **quiet)
    while watch and process.poll() is None:
        try:
            sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
        except psutil.NoSuchProcess:
            continue
        own, tree = max(own, sizes[0]), max(tree, sum(sizes))
        time.sleep(0.05)
    assert process.wait() == 0, f"{shlex.join(map(str, command))} failed"
    return time.perf_counter() - start, own >> 20, tree >> 20


def report_speed(scratch, count, api):
    folder = scratch / api
    write_kernels(folder, count, api)
    print(f"{count} kernels ({api}), two toolchains each, on {CORES} cores")
    baseline = (shell_loop if api == "vulkan" else igc_in_process)(scratch, folder)
    print(f"  {'shell loop' if api == 'vulkan' else 'IGC in process':20}{baseline:7.2f} s")
    cold, again = (corpus(scratch, folder, api)[0] for _ in range(2))
    if api == "vulkan":
        print(f"  corpus, cold cache  {cold:7.2f} s  {baseline / cold:5.2f}x as fast (the aim is 2x)")
    else:
        print(f"  corpus, cold cache  {cold:7.2f} s  {cold / baseline:5.2f}x IGC's own time")
    print(f"  corpus, unchanged   {again:7.2f} s  {cold / again:5.1f}x as fast again (the aim is 10x)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kernels", type=int, default=200)
    parser.add_argument("--memory-kernels", type=int, default=2000, help="0 leaves that part out.")
    parser.add_argument("--api", nargs="+", choices=TOOLCHAINS, default=list(TOOLCHAINS))
    arguments = parser.parse_args()
    ensure("shaderc", *(name for api in arguments.api for name in TOOLCHAINS[api]))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for api in arguments.api:
            report_speed(scratch, arguments.kernels, api)
        for count in (arguments.kernels, arguments.memory_kernels) if arguments.memory_kernels else ():
            write_kernels(scratch / str(count), count, "vulkan")
            seconds, own, tree = corpus(scratch, scratch / str(count), "vulkan", watch=True)
            peaks = f"peak {own} MiB in the command, {tree} MiB with workers"
            print(f"{count:6,} shaders: {seconds:.0f} s, {peaks}")


if __name__ == "__main__":
    main()
