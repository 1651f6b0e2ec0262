"""Records real programs into a folder for each family, replays every case, and says what recording costs.

python -m benchmarks.recordings FOLDER [FAMILY...] [--mode test|perf] [--target T] [--slowdown] [--no-replay]

The Python programs run with --python, which needs wgpu, ncnn, pyopencl and tinygrad. A family that is in
FOLDER already is only replayed. held_out.txt lists the families that nothing may be tuned on.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import msgspec

import isatool
from benchmarks.recordings.llama import FAMILIES, Llama, arguments_for
from isatool.base.interruption import Threads
from isatool.results.recording import RECORDING_FILE, Recording
from isatool.toolchain.environment import Environment
from isatool.workflows.programs.drivers import opencl_loader, present_devices

HERE = Path(__file__).parent
PROGRAMS = {each.stem.removeprefix("on_"): each for each in sorted(HERE.glob("programs/on_*.py"))}
HELD_OUT = [line for line in (HERE / "held_out.txt").read_text().splitlines() if not line.startswith("#")]


def cost_of(action):
    """Returns the seconds, and the microseconds of each operation if the program printed them.

    `perf` repeats an operation for a fixed time, so only its own figures show what slows it.
    """
    with tempfile.TemporaryFile("w+") as output:
        original, started = os.dup(1), time.perf_counter()
        os.dup2(output.fileno(), 1)
        try:
            action()
        finally:
            os.dup2(original, 1)
            os.close(original)
        output.seek(0)
        return time.perf_counter() - started, [*map(float, re.findall(r"([\d.]+) us/run", output.read()))]


def record_all(options, scratch):
    drivers = present_devices(["vulkan", "opencl"], scratch)[0] + opencl_loader(scratch)
    missing = [family for family in options.families if not (options.folder / family).exists()]
    llama = Llama(scratch / "llama") if FAMILIES.keys() & missing else None
    tests = llama.tests(options.mode, drivers) if llama else []
    for family in missing:
        if family in PROGRAMS:
            command, needs, api, folder = (
                [options.python, str(PROGRAMS[family])],
                Environment(),
                None,
                scratch,
            )
        elif arguments := arguments_for(family, options.mode, tests):
            command, needs, api, folder = (
                [llama.program, *arguments],
                llama.environment,
                "vulkan",
                llama.folder,
            )
        else:
            continue
        settings = {
            "out": options.folder / family,
            "target": options.target,
            "api": api,
            "environment": needs,
        }
        with contextlib.chdir(folder):
            seconds, operations = cost_of(partial(isatool.record, command, **settings))
            print(f"{family}: recorded in {seconds:.1f} s", flush=True)
            if options.slowdown:
                alone = (needs + drivers).with_variables(GGML_VK_VISIBLE_DEVICES="0")
                variables = alone.applied_to(dict(os.environ))
                seconds, plain = cost_of(partial(subprocess.run, alone.command(*command), env=variables))
                pairs = "".join(f", {a} us to {b}" for a, b in zip(plain, operations, strict=True))
                print(f"{family}: {seconds:.1f} s unrecorded{pairs}", flush=True)


def replay(case):
    """Returns the verdict, and why it is not "verified"."""
    try:
        result = isatool.time(case, plan=isatool.Plan(max_seconds=0.01))
    except isatool.IsatoolError as error:
        return "error", str(error)
    verdict = {True: "verified", False: "differs", None: "not verified"}[result.verified]
    return verdict, result.error or result.verification.reason


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("families", nargs="*", default=[*FAMILIES, *PROGRAMS])
    parser.add_argument("--mode", choices=("test", "perf"), default="test")
    parser.add_argument("--target")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--slowdown", action="store_true")
    parser.add_argument("--no-replay", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        record_all(options, Path(scratch))

    verdicts, shaders = {False: Counter(), True: Counter()}, set()
    for family in options.families:
        if not (file := options.folder / family / RECORDING_FILE).exists():
            continue
        recording = msgspec.json.decode(file.read_bytes(), type=Recording)
        shaders |= {each.read_bytes() for each in file.parent.glob("shaders/*") if family in FAMILIES}
        for skipped in recording.skipped:
            print(f"{family}/{skipped.name}: skipped. {skipped.reason}")
        cases = [] if options.no_replay else [file.parent / case.path for case in recording.cases]
        with Threads(options.jobs) as threads:
            for case, (verdict, reason) in zip(cases, threads.map(replay, cases), strict=True):
                verdicts[family in HELD_OUT][verdict] += 1
                if reason:
                    print(f"{family}/{case.name}: {verdict}. {reason[:300]}")
        print(f"{family}: {len(recording.cases)} cases, {recording.data_bytes / 1e6:.0f} MB")
    print(f"llama.cpp gave {len(shaders)} distinct shaders.")
    print(f"Open families: {dict(verdicts[False])}. Held out: {dict(verdicts[True])}.")


main()
