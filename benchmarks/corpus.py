"""`isatool corpus` beside a shell loop of the bare compilers, its rerun, and its memory. Needs `glslc`.

    python benchmarks/corpus.py [--kernels 200] [--memory-kernels 2000] [--api both|vulkan|opencl]

The loop runs on the same cores, under `xargs -P`. It starts glslc once for each shader, and then each
compiler once with its listing turned on, and analyses nothing.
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

from isatool.compilers import igc, mesa
from isatool.compilers.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.toolchain.cache import cache_root
from isatool.toolchain.components import ensure
from isatool.toolchain.resolve import resolve

ROOT = Path(__file__).parents[1]
TOOLCHAINS = {"vulkan": ("mesa-22.3", "mesa-25.0"), "opencl": ("igc-1.0", "igc-latest")}
FOLDERS = {"vulkan": ("shaders", ".comp"), "opencl": ("cl_kernels", ".cl")}
CORES = len(os.sched_getaffinity(0))


def write_kernels(folder, count, apis):
    """The two bundled matrix products at eight tile heights. A factor makes the code of each its own."""
    folder.mkdir()
    variants = product(range(2, 10_000), range(1, 9), ("matmul", "matmul_rows"), apis)
    for factor, rows, name, api in islice(variants, count):
        source, suffix = FOLDERS[api]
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


def loop_script(api):
    lines = ["set -e", 'cd "$(mktemp -d -p .)"']
    if api == "vulkan":
        lines.append('glslc --target-env=vulkan1.3 "$1" -o k.spv')
    for name in TOOLCHAINS[api]:
        if api == "vulkan":
            environment = resolve(name, "mesa").environment + stand_in(find_target("tgl")) + mesa.hooks()
            program = in_environment(environment, sys.executable, "-S", ROOT / "benchmarks/bare_vulkan.py")
            lines += [f"{program} k.spv 2> listing", "grep -q 'Native code' listing"]
        else:
            toolchain = resolve(name, "igc")
            ocloc = next(ensure(name)[0].main_file.parents[2].glob("bin/ocloc*"))
            program = in_environment(toolchain.environment + igc.hooks(Path(name)), ocloc)
            lines += [f'{program} compile -q -file "$1" -device tgllp', f"ls {name}/*.asm > listing"]
    return "\n".join([*lines, 'rm -r "$PWD"'])


def shell_loop(scratch, folder, apis):
    seconds = 0
    for api in apis:
        (scratch / "one.sh").write_text(loop_script(api))
        files = "\0".join(map(str, sorted(folder.glob(f"*{FOLDERS[api][1]}"))))
        start = time.perf_counter()
        command = ["xargs", "-0", "-n1", f"-P{CORES}", "sh", "one.sh"]
        subprocess.run(command, input=files, text=True, cwd=scratch, check=True)
        seconds += time.perf_counter() - start
    return seconds


def corpus(scratch, folder, apis, watch=False):
    """Seconds, and with `watch` the peak memory of the command and of all its processes together."""
    cache = scratch / f"cache-{folder.name}"
    if not cache.exists():
        cache.mkdir()
        (cache / "toolchains").symlink_to(cache_root() / "toolchains")
    left, right = (",".join(TOOLCHAINS[api][side] for api in apis) for side in (0, 1))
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kernels", type=int, default=200)
    parser.add_argument("--memory-kernels", type=int, default=2000, help="0 leaves that part out.")
    parser.add_argument("--api", choices=["both", *TOOLCHAINS], default="both")
    arguments = parser.parse_args()
    apis = list(TOOLCHAINS) if arguments.api == "both" else [arguments.api]
    ensure("shaderc", *(name for api in apis for name in TOOLCHAINS[api]))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_kernels(scratch / "speed", arguments.kernels, apis)
        print(f"{arguments.kernels} kernels ({', '.join(apis)}), two toolchains each, on {CORES} cores")
        loop = shell_loop(scratch, scratch / "speed", apis)
        print(f"  shell loop          {loop:7.2f} s")
        cold, again = (corpus(scratch, scratch / "speed", apis)[0] for _ in range(2))
        print(f"  corpus, cold cache  {cold:7.2f} s  {loop / cold:5.1f}x the loop (the aim is 2x)")
        print(f"  corpus, unchanged   {again:7.2f} s  {cold / again:5.1f}x the first (the aim is 10x)")
        for count in (arguments.kernels, arguments.memory_kernels) if arguments.memory_kernels else ():
            write_kernels(scratch / str(count), count, ["vulkan"])
            seconds, own, tree = corpus(scratch, scratch / str(count), ["vulkan"], watch=True)
            print(
                f"{count:6,} shaders: {seconds:.0f} s, peak {own} MiB in the command, {tree} MiB with workers"
            )


if __name__ == "__main__":
    main()
