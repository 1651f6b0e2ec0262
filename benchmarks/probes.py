"""The probes against clpeak on one GPU: peaks, pinned transfers, time taken, and findings over repeats.

python benchmarks/probes.py [--clpeak COMMAND] [--repeats 10] [--repeated PROBE ...]
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from time import perf_counter

import msgspec

from isatool.results.probe import ProbeRun

CLPEAK_TESTS = ("--global-bandwidth", "--compute-sp", "--transfer-bandwidth", "--kernel-latency")
# The same ground: reads at each width, fp32 at each width, pageable transfers both ways, maps, the launch.
# Pinned transfers and the other shapes of the chain come on top.
SAME_TESTS = ("stream read", "mad fp32", "copy 64 MiB", "copy pinned 256 MiB", "map", "unmap", "launch")


def run_probe(*arguments):
    """A new process, as a user starts it."""
    with tempfile.TemporaryDirectory() as out:
        started = perf_counter()
        command = [sys.executable, "-m", "isatool", "probe", *arguments, "--json", "--out", out]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(done.stderr.strip())
        return msgspec.json.decode(done.stdout, type=ProbeRun), perf_counter() - started


def run_clpeak(command, device_name):
    """clpeak goes through every device that it sees, so its time counts only if it saw this one alone."""
    started = perf_counter()
    text = subprocess.run([*command, *CLPEAK_TESTS], capture_output=True, text=True, check=True).stdout
    seconds, parts = perf_counter() - started, text.split("Device: ")[1:]
    part = next((part for part in parts if part.startswith(device_name)), None)
    if part is None:
        sys.exit(f"clpeak did not run on {device_name}:\n{text}")
    peaks = {
        operation: max(map(float, re.findall(r": ([\d.]+)", part.partition(heading)[2].split("\n\n")[0])))
        for operation, heading in (("stream", "Global memory bandwidth"), ("mad", "Single-precision compute"))
    }
    print(f"clpeak, {seconds:.1f} s for {len(parts)} device(s): {part.strip()}")
    return peaks


def best(run, device, operation, **fields):
    values = [
        each.value
        for each in run.measurements
        if (each.device, each.status, each.setup.operation) == (device.label, "ok", operation)
        and all(getattr(each.setup, name) == value for name, value in fields.items())
    ]
    return max(values, default=float("nan"))


def against_clpeak(command):
    only = [word for test in SAME_TESTS for word in ("--only", test)]
    runs = [run_probe("--api", api, *only) for api in ("opencl", "vulkan")]
    peaks = run_clpeak(shlex.split(command), runs[0][0].devices[0].name) if command else {}
    for run, seconds in runs:
        (device,) = run.devices
        figures = sum(each.status == "ok" for each in run.measurements)
        print(f"{device.label}: {figures} figures in {seconds:.1f} s")
        ours = {
            "stream": best(run, device, "stream", data="random", memory="device"),
            "mad": best(run, device, "mad"),
        }
        for operation, value in ours.items():
            print(
                f"  {operation}: {value:,.1f}"
                + (f", {value / peaks[operation]:.1%} of clpeak's" if peaks else "")
            )
        for direction in ("to-device", "to-host"):
            value = best(run, device, "copy", memory="pinned", direction=direction)
            share = f", {value / device.link.gbytes_per_second:.1%} of the link" if device.link else ""
            print(f"  pinned {direction}: {value:.1f} GB/s{share}")


def repeat(times, probes):
    found, durations = Counter(), []
    for _ in range(times):
        run, seconds = run_probe(*probes)
        found.update(f"{finding.device}: {finding.title}" for finding in run.findings)
        durations.append(seconds)
        print(f"repeat {len(durations)}: {seconds:.1f} s, {len(run.findings)} findings", flush=True)
    for finding, count in found.items():
        print(f"  {count} of {times}: {finding}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clpeak", help="how to run clpeak 1.1, such as 'clpeak -p 1'")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument(
        "--repeated", nargs="*", default=["transfer", "memory"], help="the probes that have rules"
    )
    options = parser.parse_args()
    against_clpeak(options.clpeak)
    repeat(options.repeats, options.repeated)
