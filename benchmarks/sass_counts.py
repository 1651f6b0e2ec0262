"""Compares the emulator's counts and results with those of a GPU, for the kernels of sass_counts.cu.

    python -m benchmarks.sass_counts record FOLDER    needs an NVIDIA GPU and Nsight Compute
    python -m benchmarks.sass_counts compare FOLDER [KERNEL ...]    needs neither
    python -m benchmarks.sass_counts port FOLDER [KERNEL ...] --target sm_86    needs NVRTC

Each line's executions, active lanes, sectors and shared-memory wavefronts are compared with all workgroups
run, and their totals with a sample. `port` builds the kernels for another architecture, and compares only
their results with the recorded ones.
"""

import argparse
import csv
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isatool.case.interface import KernelInterface
from isatool.case.load import load_case
from isatool.case.steps import Dispatch, Memory
from isatool.compilers.nvidia.cubin import dump_of_cubin
from isatool.emulation.kernel import Launch
from isatool.emulation.memory import Region
from isatool.emulation.nvidia.launch import load
from isatool.emulation.run import emulate
from isatool.emulation.threads import Budget, NotEmulated
from isatool.isa.read import read_programs
from isatool.languages.cuda.nvrtc import CudaProgram, compile_cubin
from isatool.results.listing import Build, Listing
from isatool.toolchain.own.nvrtc import from_system
from isatool.worker.pool import borrow

SOURCE = Path(__file__).with_suffix(".cu")
KERNELS = re.findall(r"^KERNEL\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
GROUPS, GROUP_SIZE, SAMPLE, WORDS, KEPT_WORDS, N = 600, 128, 64, 1 << 20, 8192, 37
COLUMNS = {
    "executions": "Instructions Executed",
    "lanes": "Thread Instructions Executed",
    "global sectors": "L2 Theoretical Sectors Global",
    "local passes": "L1 Wavefronts Shared",
    "local fewest_passes": "L1 Wavefronts Shared Ideal",
}
CASE = f"""format = 1
left = {{ source = "{SOURCE.resolve()}" }}
launch = {{ groups = [{GROUPS}], group_size = {GROUP_SIZE} }}
arguments = {{ in = {{ type = "uint32", shape = {WORDS} }}, out = {{ type = "uint32", shape = {WORDS} }} }}
"""

Counts = dict[str, NDArray[np.int64]]


def inputs() -> NDArray[np.uint32]:
    return np.random.default_rng(0).integers(0, 2**32, WORDS, np.uint32)


def record(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for form, name in (("-cubin", "sass_counts.cubin"), ("-ptx", "sass_counts.ptx")):
        subprocess.run(["nvcc", form, "-arch=native", "-o", folder / name, SOURCE], check=True)
    report, program = folder / "counts.ncu-rep", [sys.executable, "-m", __spec__.name, "launch", folder]
    subprocess.run(
        ["ncu", "--clock-control", "none", "--section", "SourceCounters", "-fo", report, *program], check=True
    )
    with (folder / "counts.csv").open("w") as file:
        subprocess.run(["ncu", "-i", report, "--page", "source", "--csv"], stdout=file, check=True)
    report.unlink()


def launch(folder: Path) -> None:
    from isatool.apis.cuda.device import call, cuda_devices

    call("cuCtxSetCurrent", call("cuDevicePrimaryCtxRetain", cuda_devices()[0]))
    module, words = call("cuModuleLoadData", (folder / "sass_counts.cubin").read_bytes()), inputs()
    source, result = (int(call("cuMemAlloc", words.nbytes)) for _ in range(2))
    call("cuMemcpyHtoD", source, words.ctypes.data, words.nbytes)
    arguments, outputs = np.array([source, result, N], np.uint64), np.empty((len(KERNELS), KEPT_WORDS), "u4")
    pointers = arguments.ctypes.data + 8 * np.arange(3, dtype=np.uint64)
    for name, output in zip(KERNELS, outputs, strict=True):
        function = call("cuModuleGetFunction", module, name.encode())
        call("cuMemsetD8", result, 0, words.nbytes)
        call("cuLaunchKernel", function, GROUPS, 1, 1, GROUP_SIZE, 1, 1, 0, 0, pointers.ctypes.data, 0)
        call("cuMemcpyDtoH", output.ctypes.data, result, output.nbytes)
    np.savez_compressed(
        folder / "outputs.npz", allow_pickle=False, **dict(zip(KERNELS, outputs, strict=True))
    )


def measured(folder: Path) -> dict[str, list[dict[str, str]]]:
    """Functions that a kernel calls are listed again after it, under their own names."""
    kernels: dict[str, list[dict[str, str]]] = {}
    for row in csv.reader((folder / "counts.csv").read_text().splitlines()):
        if row[0] == "Kernel Name":
            lines: list[dict[str, str]] = []
            kernels.setdefault(row[1], lines)
        elif row[0] == "Address":
            header = row
        else:
            lines.append(dict(zip(header, row, strict=False)))
    return kernels


def emulated(
    folder: Path, name: str, most: int | None, groups: int = GROUPS
) -> tuple[Counts, NDArray[np.uint32]]:
    (case := folder / "case.toml").write_text(CASE)
    # The header's figures come from a log, and these are more than any of the kernels needs.
    log = f"Function properties for {name}\n256 bytes stack frame, 16384 bytes smem"
    cubin, ptx = (folder / "sass_counts.cubin").read_bytes(), (folder / "sass_counts.ptx").read_text()
    dump = dump_of_cubin(cubin, name, name, ptx, log, 60)
    build = Build(source=SOURCE.name, api="cuda", entry=name, toolchain="system", version="", target=None)
    values = Memory("in"), Memory("out"), N.to_bytes(4, "little")
    launched = Launch(
        Listing(text=dump.text, build=build, intermediates=dump.intermediates),
        read_programs(dump.text)[0],
        KernelInterface(entry=name, workgroup_size=None, parameters=()),
        Dispatch(kernel=0, items=(groups * GROUP_SIZE,), group_size=(GROUP_SIZE,), values=values),
    )
    (kernel,), addresses, own = load([launched], load_case(case).sides["left"], 60)
    result = Region("out", addresses["out"], np.zeros(4 * WORDS, np.uint8))
    regions = [Region("in", addresses["in"], inputs().view(np.uint8)), result, *own]
    profile = emulate(kernel, regions, Budget(1e8), most)
    counts = {"executions": np.array(profile.executions), "lanes": np.array(profile.active_lanes)}
    counts["uniform"] = np.array([each.all_lanes for each in kernel.program.instructions])
    for key in COLUMNS.keys() - counts.keys():
        counts[key], (space, field) = np.zeros_like(counts["lanes"]), key.split()
        for traffic in profile.traffic:
            counts[key][traffic.instruction] += getattr(traffic, field) * (traffic.space == space)
    return counts, result.data.view(np.uint32)[:KEPT_WORDS]


def counted(lines: list[dict[str, str]], ours: Counts) -> Counts:
    """Returns Nsight Compute's counts. The profile gives a uniform instruction one lane, so that is kept."""
    counts = {key: np.array([int(line.get(column, 0)) for line in lines]) for key, column in COLUMNS.items()}
    return counts | {"lanes": np.where(ours["uniform"], ours["lanes"], counts["lanes"])}


def compare(folder: Path, names: list[str]) -> None:
    kernels, outputs, exact, close = measured(folder), np.load(folder / "outputs.npz"), [], []
    for name in names or KERNELS:
        start = time.process_time()
        try:
            (whole, output), (sampled, _) = emulated(folder, name, None), emulated(folder, name, SAMPLE)
        except NotEmulated as error:
            print(f"{name:20} not emulated at instruction {error.instruction}: {error}")
            continue
        differences, error_share = [], 0.0
        for field, truth in counted(kernels[name], whole).items():
            error_share = max(error_share, abs(sampled[field].sum() - truth.sum()) / max(truth.sum(), 1))
            for index in np.flatnonzero(whole[field] != truth[: len(whole[field])]):
                text = kernels[name][index]["Source"].strip()
                differences.append(
                    f"    {index:4} {text:50} {field} {whole[field][index]}, not {truth[index]}"
                )
        exact += [name] * (not differences)
        close += [name] * int(error_share <= 0.02)
        wrong = np.count_nonzero(output[: len(outputs[name])] != outputs[name])
        print(
            f"{name:20} {len(differences):3} counts differ, {wrong:4} "
            f"results differ, sampled within {error_share:.2%}, {time.process_time() - start:.1f} s",
            *differences[: 40 if names else 3],
            sep="\n",
        )
    for title, is_held_out in (("Tuned on", False), ("Held out", True)):
        chosen = {name for name in names or KERNELS if name.startswith("held_out") == is_held_out}
        print(
            f"{title}: {len(chosen)}, exact {len(chosen & {*exact})}, "
            f"sampled within 2% {len(chosen & {*close})}"
        )


def port(folder: Path, names: list[str], target: str) -> None:
    if not (built := folder / target).exists():
        program = CudaProgram(SOURCE.name, SOURCE.read_text(), (), KERNELS[0], "")
        with borrow(from_system().environment, "NVRTC", 600) as worker:
            cubin = worker.call(compile_cubin, program, target)
        built.mkdir()
        (built / "sass_counts.cubin").write_bytes(cubin.data)
        (built / "sass_counts.ptx").write_text(cubin.ptx)
    outputs, ptx, equal = np.load(folder / "outputs.npz"), (built / "sass_counts.ptx").read_text(), 0
    names = [name for name in names or KERNELS if f".entry {name}(" in ptx]
    for name in names:
        # Only atomics reach the words that are kept from a later workgroup.
        groups = GROUPS if name == "global_atomics" else KEPT_WORDS // GROUP_SIZE
        try:
            wrong = np.count_nonzero(emulated(built, name, None, groups)[1] != outputs[name])
        except NotEmulated as error:
            print(f"{name:20} not emulated at instruction {error.instruction}: {error}")
            continue
        equal += not wrong
        print(f"{name:20} {wrong} results differ\n" * bool(wrong), end="")
    print(f"{target}: {equal} of {len(names)} kernels give the recorded results")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "launch", "compare", "port"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("kernels", nargs="*")
    parser.add_argument("--target", default="sm_86")
    arguments = parser.parse_args()
    if arguments.action == "compare":
        compare(arguments.folder, arguments.kernels)
    elif arguments.action == "port":
        port(arguments.folder, arguments.kernels, arguments.target)
    else:
        (record if arguments.action == "record" else launch)(arguments.folder)


if __name__ == "__main__":
    main()
