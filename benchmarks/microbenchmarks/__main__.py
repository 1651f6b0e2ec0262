"""Measures an NVIDIA GPU, and turns the measurements into the cost model's constants.

    python -m benchmarks.microbenchmarks measure > benchmarks/microbenchmarks/h100.tsv
    python -m benchmarks.microbenchmarks derive MEASUREMENTS > isatool/isa/machines/h100.json

`measure` needs the GPU and nvcc, and takes about 20 seconds.
"""

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_HERE = Path(__file__).parent
_MIB = 1 << 20
_LANES, _LINE = 32, 128
_ADDRESSING = 8
"""The cycles of the two instructions between one load of `requests` and the next."""

Measured = dict[str, float]


def measure(program: Path | None) -> None:
    """The drivers are measured while nvcc compiles."""
    # isatool reads the constants, so `derive` must not import it while the shell has emptied their file.
    from benchmarks.microbenchmarks.drivers import measure_drivers

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        built = program or Path(folder, "microbenchmarks")
        nvcc = ["nvcc", "-std=c++17", "-O3", "-arch=native", _HERE / "main.cu", "-o", built]
        compiling = None if program else threads.submit(subprocess.run, nvcc, check=True)
        try:
            for name, seconds in measure_drivers():
                print(f"{name}\t{seconds:.4g}", flush=True)
        finally:
            if compiling:
                compiling.result()
            subprocess.run([built.resolve()], check=True)


def derive(file: Path) -> dict[str, object]:
    """Times are in cycles. A rate is the slope between two sizes, so that fixed costs drop out."""
    rows = [line.split("\t") for line in file.read_text().splitlines()]
    [name] = (row[0] for row in rows if len(row) == 1)
    found = {row[0]: float(row[1]) for row in rows if len(row) == 2}
    operations = [key.split()[1] for key in found if key.startswith("issue ") and "+" not in key]
    constants = {
        "name": name,
        "cores": int(found["cores"]),
        "hertz": found["hertz"],
        "launch_seconds": {api: found[f"launch {api}"] for api in ("opencl", "vulkan", "cuda")},
        "start_cycles": found["start 8"] / found["cores"],
        "turnover_cycles": found["turnover 8"],
        "pipe_latency": {each: round(found[f"latency {each}"]) for each in operations},
        "pipe_cycles": {each: round(found[f"issue {each}"], 1) for each in operations},
        "taken_branch_cycles": round(found["code loop 64 1"] - 64 - 3),
        "vulkan_local_bytes": _vulkan_local_bytes(found),
        **_messages(found),
        **_caches(found),
    }
    rounded: dict[str, object] = json.loads(
        json.dumps(constants), parse_float=lambda each: float(f"{float(each):.4g}")
    )
    return rounded


def _vulkan_local_bytes(found: Measured) -> int:
    """A core holds one of the largest workgroups, and the time falls with each more that it holds."""
    largest, small = (found[f"resident vulkan 32 {kib}"] - found["launch vulkan"] for kib in (46, 8))
    return round(largest / small) * 8 << 10


def _messages(found: Measured) -> dict[str, object]:
    conflicted, plain = (found[f"request-latency shared 4 {stride}"] for stride in (128, 4))
    return {
        "shared_latency": round(plain - _ADDRESSING),
        "latency_per_pass": (conflicted - plain) / (_LANES - 1),
        "l1_bytes_per_cycle": _LINE / found["request global 4 4"],
        "l1_lines_per_cycle": _LANES / found["request global 4 132"],
        "constant_latency": round(found["constant-latency 1"] - _ADDRESSING),
        "constant_cycles": found["constant 1"],
        "barrier_latency": round(2 * found["barrier 1"] - found["barrier 2"]),
        "barrier_cycles": found["barriers 8"] / 8,
        "group_fence_cycles": found["fence group 0 64"] / 64,
        "group_fence_latency": round(found["fence group 1 1"] - found["fence none 1 1"]),
        "device_fence_latency": round(found["fence device 1 8"]),
        "atomic_latency": round(found["atomic-latency"]),
        "atomic_cycles": found["atomic u32 1 1 1"],
        "float_atomic_cycles": found["atomic f32 1 1 1"],
        # A request has four sectors, and two units share these 256 words.
        "sector_atomic_cycles": found["atomic u32 256 1 32"] * 2 / 4,
    }


def _caches(found: Measured) -> dict[str, object]:
    """A link has two limits: its bytes in a cycle, and its lines."""
    cores = found["cores"]

    def rate(kind: str, small: int, large: int) -> float:
        return (large - small) * _MIB / (found[f"stream {kind} {large}"] - found[f"stream {kind} {small}"])

    def lines(walk: str) -> float:
        return _LANES * (1 if walk.startswith("lone") else cores) / found[walk]

    def workgroup(mib: int) -> float:
        return found[f"word copy {mib} 1"] / (mib * 512 / cores)

    reads, copies = rate("read", 256, 1024), rate("copy", 256, 1024)
    sizes = sorted(int(key.split()[-1]) for key in found if key.startswith("stream read"))
    missed = {each: found[f"stream read {each}"] * reads / (each * _MIB) for each in sizes}
    l2_latency = round(found["chase 8192"])
    scattered_writes = found["walk scatter 1024 4 1"] - found["walk gather 1024 4 1"]
    return {
        # A workgroup waits for the slowest of its lines, so memory's latency is above a pointer chase's.
        "latencies": [
            round(found["chase 16"]),
            l2_latency,
            round(l2_latency + workgroup(256) - workgroup(16)),
        ],
        "l2_bytes": max(each for each in sizes if missed[each] < 0.45) * _MIB,
        "l2_overflow_bytes": min(each for each in sizes if missed[each] > 0.95) * _MIB,
        "core_reads": [4 * _LINE / found["lone-walk read 16 16 1"], lines("lone-walk gather 16 4 1")],
        "core_writes": [4 * _LINE / found["lone-walk write 16 16 1"], lines("lone-walk scatter 16 4 1")],
        "l2_reads": [rate("read", 4, 32), lines("walk gather 16 4 1")],
        "l2_writes": [rate("write", 4, 32), lines("walk scatter 16 4 1")],
        "partial_write_cost": found["walk write 16 4 8"] / found["walk write 16 4 1"] / 8,
        "memory_reads": [reads, lines("walk gather 1024 4 1")],
        # Writes nearly always take turns with reads, which costs more than either alone.
        "memory_writes": [1 / (2 / copies - 1 / reads), _LANES * cores / scattered_writes],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("measure").add_argument("--program", type=Path, help="main.cu, already built")
    commands.add_parser("derive").add_argument("file", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "measure":
        measure(arguments.program)
    else:
        print(json.dumps(derive(arguments.file), indent=1))


if __name__ == "__main__":
    main()
