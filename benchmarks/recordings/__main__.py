"""Records real programs into a folder for each family, replays every case, and says what recording costs.

python -m benchmarks.recordings FOLDER [FAMILY...] [--mode test|perf] [--target T] [--slowdown] [--no-replay]

The Python programs run with --python, which needs wgpu, ncnn, pyopencl and tinygrad. A family that is in
FOLDER already is only replayed. held_out.txt lists the families that nothing may be tuned on.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgspec

import isatool
from benchmarks.recordings.llama import FAMILIES, Llama, arguments_for
from isatool.base.interruption import Threads
from isatool.results.recording import RECORDING_FILE, Recording
from isatool.workflows.programs.drivers import opencl_loader, present_devices

HERE = Path(__file__).parent
PROGRAMS = {each.stem.removeprefix("on_"): each for each in sorted(HERE.glob("programs/on_*.py"))}
HELD_OUT = [line for line in (HERE / "held_out.txt").read_text().splitlines() if not line.startswith("#")]


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def record(family, command, options, **settings):
    def recording():
        isatool.record(
            command, out=options.folder / family, target=options.target, keep_stdout_clear=True, **settings
        )

    return seconds_of(recording)


def record_all(options, scratch):
    """Yields each family's seconds when it is recorded, and with --slowdown when it is not."""
    drivers = present_devices(["vulkan", "opencl"], scratch)[0] + opencl_loader(scratch)
    missing = [family for family in options.families if not (options.folder / family).exists()]
    llama = Llama(scratch / "llama") if FAMILIES.keys() & missing else None
    tests = llama.tests(options.mode, drivers) if llama else []
    for family in missing:
        if family in PROGRAMS:
            command, variables = [options.python, PROGRAMS[family]], drivers.applied_to(dict(os.environ))
            recorded = record(family, command, options)
            plain = options.slowdown and seconds_of(lambda c=command, v=variables: subprocess.run(c, env=v))
        elif arguments := arguments_for(family, options.mode, tests):
            with contextlib.chdir(llama.folder):
                command = [llama.program, *arguments]
                recorded = record(family, command, options, api="vulkan", environment=llama.environment)
            plain = options.slowdown and seconds_of(lambda a=arguments: llama.run(a, drivers))
        else:
            continue
        yield family, recorded, plain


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
        for family, recorded, plain in record_all(options, Path(scratch)):
            print(
                f"{family}: recorded in {recorded:.1f} s" + (f", {plain:.1f} s unrecorded" if plain else "")
            )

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
