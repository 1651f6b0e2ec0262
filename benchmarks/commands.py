"""Times every command and its Python call, on a small and a ten-times-larger input, beside its baseline.

    python -m benchmarks.commands [COMMAND ...]

Each figure is the median wall time of up to five runs, and of fewer where they are slow. A Python call finds
its modules loaded and, unless it is run only once, its workers started. The slowest commands have no call.

A cold command's baseline is the bare compilers, one after the other: a search's has one compile for each
build that it reports. Where no other tool does the job, it is Python importing Typer and Rich.
"""

import compileall
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import cache, partial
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
from isatool.workflows.programs.drivers import present_devices

REPEATS = 5
SECONDS_FOR_A_JOB = 2
# Beyond these seconds, the start that a Python call saves is lost in the noise.
TOO_SLOW_TO_CALL = 6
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
CASE = f"""format = 1
left = {{ source = "filter.cl" }}
right = {{ source = "filter.comp", toolchain = "{MESAS[0]}" }}
launch = {{ items = [64, 16] }}
[arguments]
a = {{ type = "float32", shape = [1024, 4] }}
b = {{ type = "float32", shape = [1024, 4] }}
c = {{ type = "float32", shape = [1024, 4], output = true }}
n = 64
"""
FILTER = """{{
  float4 window[8];
  for (int i = 0; i < 8; i++) window[i] = b[{0} * 64 + 8 * row + col + i];
  for (int k = 0; k < n; k++) sum += window[(k + col) & 7] * a[{0} * n + k].x;
}}"""
PROGRAM = """
import sys, numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, start = cl.CommandQueue(context), numpy.linspace(0, 1, 4096, dtype="f4")
data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=start)
step = "kernel void step{0}(global float *x) {{ x[get_global_id(0)] += {0} + 0.5f; }}"
for kernel in cl.Program(context, "".join(map(step.format, range(int(sys.argv[1]))))).build().all_kernels():
    for _ in range(1000):
        kernel(queue, start.shape, (64,), data)
queue.finish()
"""


class Job(NamedTuple):
    arguments: str
    call: Callable[[], object] | None
    cold: bool = False
    """With the compile cache off."""
    baseline: Callable[[], object] = lambda: python("-c", "import typer, typer.rich_utils")
    before: Callable[[], object] = lambda: None
    """Untimed, ahead of each run."""
    builds: Callable[[dict], int] | None = None
    """Takes the command's JSON, and returns how many times the baseline counts."""


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], check=False, capture_output=True)
    # With 1, a bisection says that all toolchains are alike.
    assert done.returncode in ((0, 1) if "bisect" in arguments else (0,)), done.stderr.decode()
    return done.stdout


def bare_compiles_of_compare(stem="k", mesa=MESA, folder="."):
    """`compare` also builds each side's two other widths, and OpenCL once more for its source lines."""
    compile_bare(IGC, f"{stem}.cl")
    for width in (8, 16, 32):
        attribute = f"__attribute__((intel_reqd_sub_group_size({width})))\n"
        Path("wide.cl").write_text(attribute + Path(f"{stem}.cl").read_text())
        compile_bare(IGC, "wide.cl")
        compile_bare(mesa, "k.comp" if width == 8 else None, folder, INTEL_SIMD_DEBUG=f"cs{width}")


def prepare(scale):
    for suffix, head in SIDES.values():
        Path(f"k{suffix}").write_text(head + body(loops=scale, steps=4))
        filters = "float4 sum = a[col];", *map(FILTER.format, range(scale)), "c[row * n + col] = sum;", "}"
        Path(f"filter{suffix}").write_text(head + "\n".join(filters))
    Path("filter.toml").write_text(CASE)
    Path("program.py").write_text(PROGRAM)
    Path("k.spv").write_bytes(to_spirv(Path("k.comp").absolute(), isatool.BuildOptions()))
    isatool.compare("k.cl", "k.comp", run=False, out="run")
    write_kernels(Path("kernels"), 4 * scale, "vulkan")
    Path("clpeak.txt").write_text("".join(map(CLPEAK.format, range(scale))))


def shader_folder(text):
    folder = Path(tempfile.mkdtemp(dir=".")).absolute()
    (folder / "k.comp").write_text(text)
    (folder / "k.spv").write_bytes(to_spirv(folder / "k.comp", isatool.BuildOptions()))
    return folder


def bare_builds(texts, toolchains):
    """The baseline of a batch of shaders."""
    folders = [*map(shader_folder, texts)]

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


def case_jobs():
    """The case is verified on the CPU's drivers and emulated. Its shader is the slower side."""
    case, folder = "filter.toml", shader_folder(Path("filter.comp").read_text())
    shader = partial(compile_bare, MESAS[0], "k.comp", folder)
    both = partial(bare_compiles_of_compare, "filter", MESAS[0], folder)
    call = partial(isatool.compare, case, plan=isatool.Plan(max_seconds=0.2))
    saved, compare = cache(partial(call, out="ran")), Job(f"compare {case} --max-time 0.2", call)
    inspect = Job(f"inspect {case}", partial(isatool.inspect, case))
    return [
        inspect._replace(cold=True, baseline=both),
        inspect,
        compare._replace(cold=True, baseline=both),
        compare,
        Job(f"compare {case} --experiments --max-time 0.2", partial(call, experiments=True), True, both),
        Job("inspect ran", partial(isatool.inspect, "ran"), before=saved),
        Job("diff ran", partial(isatool.diff, "ran"), before=saved),
        Job(
            f"tune {case} --target tgl --budget 10",
            partial(isatool.tune, case, target="tgl", budget=10),
            True,
            shader,
            builds=lambda tuning: tuning["tries"],
        ),
        Job(f"shrink {case}", partial(isatool.shrink, case), True, shader, builds=lambda done: done["tests"]),
        Job("bug ran", partial(isatool.bug, "ran"), True, shader, saved, builds_of_bug),
    ]


def builds_of_bug(bug):
    """The edits that it tried are not reported, so its baseline lacks them."""
    return len(bug["triage"]["history"]["toolchains"]) + bug["triage"]["shrunk"]["tests"]


def recording_jobs(scale):
    """The program builds one source for PoCL, and launches each of its kernels a thousand times."""
    program = [sys.executable, "program.py", str(2 * scale)]
    recorded = cache(partial(isatool.record, program, out="recording"))

    def unrecorded():
        with tempfile.TemporaryDirectory() as scratch:
            drivers = present_devices(["opencl"], Path(scratch))[0].with_variables(PYOPENCL_NO_CACHE="1")
            subprocess.run(drivers.command(*program), env=drivers.applied_to(dict(os.environ)), check=True)

    def compiles():
        for source in Path("recording").rglob("*.cl"):
            compile_bare(IGC, source.absolute())

    inspect = Job("inspect recording", partial(isatool.inspect, "recording"), before=recorded)
    return [
        Job(f"record -- {shlex.join(program)}", partial(isatool.record, program), True, unrecorded),
        inspect._replace(cold=True, baseline=compiles),
        inspect,
    ]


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
    of_one_size = [
        Job("--help", None),
        Job("cases", isatool.cases),
        Job("devices", isatool.devices),
        Job("doctor", isatool.doctor),
        Job("toolchain list", isatool.list_toolchains),
    ]
    return [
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
        compare._replace(call=None, cold=True, baseline=bare_compiles_of_compare),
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
        *case_jobs(),
        *recording_jobs(scale),
        *batch_jobs(scale),
        Job(
            f"probe latency --api opencl --max-time {0.01 * scale}",
            lambda: isatool.probe("latency", apis="opencl", max_seconds=0.01 * scale),
        ),
        Job("probe read clpeak.txt", lambda: isatool.read_probe_log("clpeak.txt")),
        *(of_one_size if scale == 1 else []),
    ]


def timed(job, action):
    job.before()
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def one_round(job):
    """The three take turns, so that noise hits all alike."""
    arguments = shlex.split(job.arguments) + ["--json"] * bool(job.builds)
    command, output = timed(job, partial(python, "-m", "isatool", *arguments))
    call = timed(job, job.call)[0] if job.call and command < TOO_SLOW_TO_CALL else 0
    builds = job.builds(json.loads(output)) if job.builds else 1
    return command, call, timed(job, job.baseline)[0] * builds


def measure(job):
    """The first round only warms up, unless it is a cold job's only one."""
    if sys.argv[1:] and job.arguments.split()[0] not in sys.argv[1:]:
        return
    os.environ["ISATOOL_NO_COMPILE_CACHE"] = "1" if job.cold else ""
    rounds = [one_round(job)]
    if not job.cold or rounds[0][0] < SECONDS_FOR_A_JOB / 2:
        rounds, until = [], time.monotonic() + SECONDS_FOR_A_JOB
        while len(rounds) < REPEATS and time.monotonic() < until:
            rounds.append(one_round(job))
    close_idle_workers()
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    cells = "".join(f"{median:9.3f}" if median else " " * 9 for median in medians)
    title = job.arguments.replace(sys.executable, "python")[:44] + " (cold)" * job.cold
    print(f"{title:52}{cells}{medians[0] / medians[2]:7.2f}x{len(rounds):6}", flush=True)


def main():
    # An installer does this. With PYTHONDONTWRITEBYTECODE, each command would compile what it imports.
    compileall.compile_dir(ROOT / "isatool", quiet=2)
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["ISATOOL_NO_COMPILE_CACHE"] = ""
            prepare(scale)
            size = isatool.load_run("run").right.counted.instructions
            title = f"Size {scale}: {size:,} instructions. Seconds:"
            print(f"\n{title:52}  command   Python baseline   ratio  runs")
            for job in jobs(scale):
                measure(job)
            with mock.patch.dict(os.environ, ISATOOL_CACHE=str(Path("cache").absolute())):
                for job in install_jobs(scale):
                    measure(job)


if __name__ == "__main__":
    main()
