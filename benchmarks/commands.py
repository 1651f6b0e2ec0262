"""Times every command and its Python call, on a small and a ten-times-larger input, beside its baseline.

    python -m benchmarks.commands [COMMAND ...]

Each figure is the median wall time of five runs. A Python call finds its modules loaded and its workers
started, as in a program that makes many. The large kernel has ten times the instructions of the small one.

A cold command's baseline is the bare compilers, one after the other. A cold `compare` has two: one compile
a side, and all seven that it makes. Where no other tool does the job, it is Python importing Typer and Rich.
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
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import isatool
from benchmarks.compile import ROOT, compile_bare
from benchmarks.corpus import write_kernels
from benchmarks.diff_speed import SIDES, body
from isatool.languages.spirv.front_end import to_spirv
from isatool.worker.pool import close_idle_workers

REPEATS = 5
IGC, MESA = "igc-latest", "mesa-latest"
MESAS = ("mesa-22.3", "mesa-25.0", MESA)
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
    baseline: Callable[[], object] = lambda: python("-c", "import typer, typer.rich_utils")
    before: Callable[[], object] = lambda: None
    """Untimed, ahead of each run."""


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
    write_kernels(Path("kernels"), 4 * scale, "vulkan")
    Path("clpeak.txt").write_text("".join(map(CLPEAK.format, range(scale))))


def bare_builds(texts, toolchains):
    """The baseline of a batch of shaders."""
    folders = [Path(tempfile.mkdtemp(dir=".")).absolute() for _ in texts]
    for folder, text in zip(folders, texts, strict=True):
        (folder / "k.comp").write_text(text)
        (folder / "k.spv").write_bytes(to_spirv(folder / "k.comp", isatool.BuildOptions()))

    def build():
        for folder, name in product(folders, toolchains):
            compile_bare(name, "k.comp" if name == toolchains[0] else None, folder)

    return build


def batch_jobs(scale):
    kernels = [file.read_text() for file in Path("kernels").iterdir()]
    heights, matmul = range(1, 2 * scale + 1), (ROOT / "shaders/matmul.comp").read_text()
    tiles = [matmul.replace("#define ROWS 8", f"#define ROWS {rows}") for rows in {*heights, 8}]
    jobs = [
        Job(
            f"sweep matmul -D ROWS=1..{2 * scale} --simd auto --no-run",
            lambda: isatool.sweep("matmul", defines={"ROWS": heights}, simd="auto", run=False),
            baseline=bare_builds(tiles, MESAS[:1]),
        ),
        Job(
            f"corpus kernels --left {MESAS[0]} --right {MESAS[1]}",
            lambda: isatool.corpus("kernels", left=MESAS[0], right=MESAS[1]),
            baseline=bare_builds(kernels, MESAS[:2]),
        ),
        Job(
            "check kernels --max spills=1000",
            lambda: isatool.check("kernels", isatool.Limits(most={"spills": "1000"})),
            baseline=bare_builds(kernels, [MESA]),
        ),
        Job(
            "bisect k.comp --above instructions=1 --no-run",
            lambda: isatool.bisect("k.comp", isatool.Limits(most={"instructions": "1"}), run=False),
            baseline=bare_builds([Path("k.comp").read_text()], MESAS),
        ),
    ]
    return [each for job in jobs for each in (job._replace(cold=True), Job(job.arguments, job.call))]


def install_jobs(scale):
    """They need a cache of their own, and the network."""
    name = "vulkan-loader" if scale == 1 else "shaderc"
    install, remove = partial(isatool.install_toolchains, name), partial(isatool.remove_toolchains, name)
    return [
        Job(f"toolchain install {name}", install, before=lambda: (install(), remove())),
        Job(f"toolchain remove {name}", remove, before=install),
    ]


def jobs(scale):
    left, right = "run/listings/left.asm", "run/listings/right.asm"
    trips = {"TRIPS": str(100 * scale)}
    program = [sys.executable, "-S", str(ROOT / "benchmarks/bare_vulkan.py"), "k.spv"]
    compare = Job("compare k.cl k.comp --no-run", lambda: isatool.compare("k.cl", "k.comp", run=False))
    return [
        Job("--help", None),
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
        Job("bug run --quick", lambda: isatool.bug("run", quick=True)),
        Job(
            "new k.cl k.comp",
            lambda: isatool.new("k.cl", "k.comp"),
            before=lambda: Path("k.toml").unlink(True),
        ),
        Job(
            f"time mad_chain -D TRIPS={trips['TRIPS']} --max-time 0.2",
            lambda: isatool.time(
                "mad_chain", options=isatool.BuildOptions(defines=trips), plan=isatool.Plan(max_seconds=0.2)
            ),
        ),
        *batch_jobs(scale),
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


def seconds(job, action):
    job.before()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(job):
    """The three take turns, so that noise hits all alike. A first round warms up."""
    if sys.argv[1:] and job.arguments.split()[0] not in sys.argv[1:]:
        return
    os.environ["ISATOOL_NO_COMPILE_CACHE"] = "1" if job.cold else ""
    actions = [partial(python, "-m", "isatool", *shlex.split(job.arguments)), job.call, job.baseline]
    rounds = [[seconds(job, action) if action else 0 for action in actions] for _ in range(1 + REPEATS)]
    close_idle_workers()
    medians = [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
    cells = "".join(f"{median:9.3f}" if median else " " * 9 for median in medians)
    title = job.arguments[:44] + " (cold)" * job.cold
    print(f"{title:52}{cells}{medians[0] / medians[2]:7.2f}x", flush=True)


def main():
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["ISATOOL_NO_COMPILE_CACHE"] = ""
            prepare(scale)
            size = isatool.load_run("run").right.counted.instructions
            print(f"\n{f'Size {scale}: {size:,} instructions. Seconds:':52}  command   Python baseline")
            for job in jobs(scale):
                measure(job)
            with mock.patch.dict(os.environ, ISATOOL_CACHE=str(Path("cache").absolute())):
                for job in install_jobs(scale):
                    measure(job)


if __name__ == "__main__":
    main()
