"""How well the estimate ranks the configurations of a convolution that was timed on real Radeons.

    python benchmarks/radeon.py FOLDER [--held-out] [--count N]

FOLDER is a checkout of https://github.com/AutoTuningAssociation/benchmark_hub, whose data is under the MIT
licence (DOI 10.5281/zenodo.15364124). Its times are of ROCm's builds of a HIP source, in 2023. The listings
here are of that source as OpenCL, by the toolchain clang-15.0, which is the nearest to that ROCm. As in HIP,
the compiler must allow for workgroups of 1,024. They are kept in FOLDER/listings.

The W6600 is for development. Nothing may be tuned on the W7800, which only --held-out reads.
"""

import argparse
import gzip
import json
import random
import re
from math import ceil, prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import isatool
from isatool.analysis.analyse import facts_of
from isatool.analysis.model.timeline import MIDDLE
from isatool.isa.model import Program
from isatool.isa.read import read_programs

SIDE = 4096
SEED = 0
_TO_OPENCL = {
    r'#include "hip/hip_runtime.h"': "",
    r"(?s)__global__ void convolution_naive.*": "",
    r"__constant__ float d_filter.*": "",
    r"__global__ void (\w+)\(.*\)": (
        r"kernel __attribute__((amdgpu_flat_work_group_size(1, 1024)))\n"
        r"void \1(global float *output, global float *input, constant float *d_filter)"
    ),
    r"__ldg\(x\+y\)": "x[y]",
    r"threadIdx\.x": "get_local_id(0)",
    r"threadIdx\.y": "get_local_id(1)",
    r"blockIdx\.x": "get_group_id(0)",
    r"blockIdx\.y": "get_group_id(1)",
    r"__shared__": "local",
    r"__syncthreads\(\)": "barrier(CLK_LOCAL_MEM_FENCE)",
}
# ROCm's compile times for the W6600 fall to a third at tiles of 12, where it stopped unrolling.
# With this limit clang stops there too. By default it goes on to 12, and spills.
_AS_ROCM = "-mllvm -pragma-unroll-threshold=12000"
# clang 15 compiles for gfx1100, but Debian's device libraries of that age stop at gfx10. The kernel takes
# only its ids and a barrier from them.
_OLDER_LIBRARIES = "-mcpu=gfx1030 -Xclang -target-cpu -Xclang {target}"
_SHAPE = ("block_size_x", "block_size_y", "tile_size_x", "tile_size_y", "use_padding")


class Configuration(NamedTuple):
    defines: dict[str, int]
    milliseconds: float

    @property
    def name(self) -> str:
        return "-".join(str(self.defines[key]) for key in _SHAPE)

    @property
    def workgroup(self) -> list[int]:
        return [self.defines[f"block_size_{axis}"] for axis in "xy"]

    @property
    def workgroups(self) -> list[int]:
        tile = [self.defines[f"tile_size_{axis}"] for axis in "xy"]
        return [ceil(SIDE / (lanes * each)) for lanes, each in zip(self.workgroup, tile, strict=True)]

    @property
    def work_items(self) -> int:
        return prod(self.workgroups) * prod(self.workgroup)


def sample(folder: Path, gpu: str, count: int) -> list[Configuration]:
    """The source ignores `use_shmem`, and AMD has no read-only cache, so those two change no code."""
    data = json.loads(gzip.decompress((folder / f"cachefiles/convolution_milo/{gpu}.json.gz").read_bytes()))
    timed = [
        Configuration({key: row[key] for key in data["tune_params_keys"]}, row["time"])
        for _, row in sorted(data["cache"].items())
        if isinstance(row["time"], float) and row["use_shmem"] and not row["read_only"]
    ]
    random.Random(SEED).shuffle(timed)
    return timed[:count]


def opencl_source(folder: Path) -> Path:
    text = (folder / "kernels/convolution_milo.cu.hip").read_text()
    for pattern, replacement in _TO_OPENCL.items():
        text, found = re.subn(pattern, replacement, text)
        assert found, f"The source has changed: it has no {pattern}."
    source = folder / "convolution.cl"
    source.write_text(text)
    return source


def listing_of(configuration: Configuration, source: Path, target: str) -> Path:
    listing = source.parent / "listings" / target / f"{configuration.name}.s"
    if not listing.exists():
        flags = f"{_AS_ROCM} {_OLDER_LIBRARIES.format(target=target)}"
        options = isatool.BuildOptions(defines=configuration.defines, cl_options=flags)
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_text(isatool.dump(source, target=target, toolchain="clang-15.0", options=options).text)
    return listing


def estimate(program: Program, configuration: Configuration) -> float:
    """The cycles of the whole launch. AMD's code is not emulated, so they rest on the analysis of values."""
    size, groups = (*configuration.workgroup, 1), prod(configuration.workgroups)
    model = facts_of(
        program, replace(program.stated_launch, workgroup_size=size, workgroups=groups)
    ).launch_model
    return model.cycles[MIDDLE]


def rank_correlation(first: list[float], second: list[float]) -> float:
    """Spearman's, in which equal values share their mean rank."""

    def ranks(values: list[float]) -> np.ndarray:
        ordered = np.sort(values)
        return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--count", type=int, default=80)
    options = parser.parse_args()
    gpu, target = ("W7800", "gfx1100") if options.held_out else ("W6600", "gfx1032")
    source, configurations = opencl_source(options.folder), sample(options.folder, gpu, options.count)
    estimates, counts = [], []
    for each in configurations:
        (program,) = read_programs(listing_of(each, source, target).read_text())
        estimates.append(estimate(program, each))
        counts.append(len(program.instructions) * each.work_items)
        if not options.held_out:
            print(
                f"{each.name:16}{each.milliseconds:8.2f} ms{estimates[-1]:12.3g}{counts[-1]:12.3g}",
                flush=True,
            )
    times = [each.milliseconds for each in configurations]
    print(f"Rank correlation with the time on the {gpu}, of {len(times)} configurations:")
    print(f"  the estimate                            {rank_correlation(estimates, times):.2f}")
    print(f"  instructions listed, times work-items   {rank_correlation(counts, times):.2f}")


if __name__ == "__main__":
    main()
