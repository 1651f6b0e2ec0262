"""Times every command and its Python call, on a small and a ten-times-larger input, beside its baseline.

    python -m benchmarks.commands [COMMAND ...]

Each figure is the median wall time of five runs. A Python call finds its modules loaded and its workers
started, as in a program that makes many. The large kernel has ten times the instructions of the small one.
A cold `compare` has two rows: beside one bare compile a side, and beside all seven compiles that it makes.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import isatool
from benchmarks.compile import ROOT, compile_bare
from benchmarks.corpus import write_kernels
from benchmarks.diff_speed import SIDES, body
from isatool.compilers.shaderc import to_spirv
from isatool.worker.pool import close_idle_workers

REPEATS = 5
IGC, MESA = "igc-latest", "mesa-latest"
CLPEAK = """Platform: Example
  Device: GPU {}
    Global memory bandwidth (GBPS)
      float   : 410.5
      float4  : 428.1

    Transfer bandwidth (GBPS)
      enqueueWriteBuffer         : 20.4
      enqueueReadBuffer          : 19.8

"""


class Job(NamedTuple):
    arguments: str
    call: Callable[[], object] | None
    cold: bool = False
    """With the compile cache off."""
    baseline: Callable[[], object] | None = None


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], check=False, capture_output=True)
    # With 1, a bisection says that all toolchains are alike.
    assert done.returncode in ((0, 1) if "bisect" in arguments else (0,)), done.stderr.decode()


def bare_compiles_of_compare():
    """`compare` also builds each side's two other widths, and OpenCL once more for its source lines."""
    compile_bare(IGC, "k.cl")
    for width in (8, 16, 32):
        attribute = f"__attribute__((intel_reqd_sub_group_size({width})))\n"
        Path("wide.cl").write_text(attribute + Path("k.cl").read_text())
        compile_bare(IGC, "wide.cl")
        compile_bare(MESA, "k.comp" if width == 8 else None, INTEL_SIMD_DEBUG=f"cs{width}")


def prepare(scale):
    for suffix, head in SIDES.values():
        Path(f"k{suffix}").write_text(head + body(loops=scale, steps=4))
    Path("k.spv").write_bytes(to_spirv(Path("k.comp").absolute(), isatool.BuildOptions()))
    isatool.compare("k.cl", "k.comp", run=False, out="run")
    write_kernels(Path("kernels"), 4 * scale, ["vulkan"])
    Path("clpeak.txt").write_text("".join(map(CLPEAK.format, range(scale))))


def new_case():
    with tempfile.TemporaryDirectory() as folder:
        isatool.new("k.cl", "k.comp", folder=folder)


def jobs(scale):
    left, right = "run/listings/left.asm", "run/listings/right.asm"
    trips = {"TRIPS": str(100 * scale)}
    versions = {"left": "mesa-22.3", "right": "mesa-25.0"}
    program = [sys.executable, "-S", str(ROOT / "benchmarks/bare_vulkan.py"), "k.spv"]
    compare = Job("compare k.cl k.comp --no-run", lambda: isatool.compare("k.cl", "k.comp", run=False))
    return [
        Job("--help", None, baseline=lambda: python("-c", "import typer, typer.rich_utils")),
        Job(f"inspect {right}", lambda: isatool.inspect(right)),
        Job(f"diff {left} {right}", lambda: isatool.diff(left, right)),
        Job("report run --html page.html", lambda: isatool.render_report("run")),
        Job("dump k.cl", lambda: isatool.dump("k.cl"), True, lambda: compile_bare(IGC, "k.cl")),
        Job("dump k.comp", lambda: isatool.dump("k.comp"), True, lambda: compile_bare(MESA, "k.comp")),
        Job(
            f"capture --toolchain {MESA} -- {shlex.join(program)}",
            lambda: isatool.capture(program, toolchains=[MESA]),
            baseline=lambda: compile_bare(MESA, None),
        ),
        compare._replace(
            cold=True, baseline=lambda: (compile_bare(IGC, "k.cl"), compile_bare(MESA, "k.comp"))
        ),
        compare._replace(cold=True, baseline=bare_compiles_of_compare),
        compare,
        Job("bug run", lambda: isatool.bug("run")),
        Job("new k.cl k.comp", new_case),
        Job(
            f"time mad_chain -D TRIPS={trips['TRIPS']} --max-time 0.2",
            lambda: isatool.time(
                "mad_chain", options=isatool.BuildOptions(defines=trips), plan=isatool.Plan(max_seconds=0.2)
            ),
        ),
        Job(
            f"sweep matmul -D ROWS=1..{2 * scale} --no-run",
            lambda: isatool.sweep("matmul", defines={"ROWS": range(1, 2 * scale + 1)}, run=False),
        ),
        Job(
            "corpus kernels --left mesa-22.3 --right mesa-25.0", lambda: isatool.corpus("kernels", **versions)
        ),
        Job(
            "check kernels --max spills=1000",
            lambda: isatool.check("kernels", isatool.Limits(most={"spills": "1000"})),
        ),
        Job(
            "bisect k.comp --above instructions=1 --no-run",
            lambda: isatool.bisect("k.comp", isatool.Limits(most={"instructions": "1"}), run=False),
        ),
        Job(
            f"probe latency --api opencl --max-time {0.01 * scale}",
            lambda: isatool.probe("latency", apis="opencl", max_seconds=0.01 * scale),
        ),
        Job("probe read clpeak.txt", lambda: isatool.read_probe_log("clpeak.txt")),
        Job("cases", isatool.cases),
        Job("devices", isatool.devices),
        Job("doctor", isatool.doctor),
        Job("toolchain list", isatool.list_toolchains),
    ]


def median_seconds(action):
    if action is None:
        return None
    samples = []
    for _ in range(1 + REPEATS):
        Path("k.toml").unlink(missing_ok=True)
        start = time.perf_counter()
        action()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[1:])


def measure(job):
    os.environ["ISATOOL_NO_COMPILE_CACHE"] = "1" if job.cold else ""
    command = median_seconds(lambda: python("-m", "isatool", *shlex.split(job.arguments)))
    call, baseline = median_seconds(job.call), median_seconds(job.baseline)
    close_idle_workers()
    cells = "".join(f"{seconds:9.3f}" if seconds else " " * 9 for seconds in (command, call, baseline))
    ratio = f"{command / baseline:7.2f}x" if baseline else ""
    print(f"{job.arguments[:44] + ' (cold)' * job.cold:52}{cells}{ratio}", flush=True)


def main():
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["ISATOOL_NO_COMPILE_CACHE"] = ""
            prepare(scale)
            size = isatool.load_run("run").right.counted.instructions
            print(f"\n{f'Size {scale}: {size:,} instructions. Seconds:':52}  command   Python baseline")
            for job in jobs(scale):
                if job.arguments.split()[0] in sys.argv[1:] or not sys.argv[1:]:
                    measure(job)


if __name__ == "__main__":
    main()
