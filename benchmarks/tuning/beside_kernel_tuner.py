"""Has isatool and then Kernel Tuner build, verify and time the same variants of a case's OpenCL side.

Each has all cores and an empty cache. Kernel Tuner cannot vary a build option, so all variants are edits
of the source. A try's time leaves out each tool's start, and the whole time includes it. As in a search,
isatool stops timing a variant that clearly loses to the best so far.
"""

import os
import pickle
import time
from itertools import chain, combinations, islice
from math import inf
from pathlib import Path

from benchmarks.tuning.processes import Limits, Task, run_all

_FIGURES, _HANDED_OVER = "figures", "variants"


def _in_isatool(limits: Limits, folder: Path, name: str, count: int) -> None:
    from benchmarks.tuning.instruments import instrumented
    from isatool.case.build_options import BuildOptions
    from isatool.case.load import load_case
    from isatool.case.variant import variant_of
    from isatool.languages.opencl_c.front_end import prepare_program
    from isatool.tuning.edits.catalogue import propose
    from isatool.tuning.edits.protocol import applied
    from isatool.tuning.lab import Recipe
    from isatool.tuning.labs import LabRequest, open_lab

    request = LabRequest(case=load_case(name), side="left", device=limits.device, jobs=limits.jobs)
    with instrumented(), open_lab(request) as lab:
        edits = [
            each
            for each in propose(lab.draft, lab.context)
            if each.options == BuildOptions() and not each.relaunch
        ]
        sets = chain(*(combinations(edits, size) for size in (1, 2, 3)))
        recipes = [*islice(dict.fromkeys(map(Recipe, sets)), count)]
        started = time.perf_counter()
        for recipe in recipes:
            lab.submit(recipe)
        best = 1.0
        while lab.pending:
            best = min(best, lab.next_trial(best, None).ratio or inf)
        seconds = time.perf_counter() - started
        ratios = [lab.trials[each].ratio or inf for each in recipes]
        (folder / _FIGURES).write_bytes(pickle.dumps((seconds, ratios)))
        programs = [prepare_program(variant_of(applied(lab.draft, each.edits))) for each in recipes]
        job = programs, lab.original.side, lab.draft.interface, lab.original.dispatches[0], lab.access
        (limits.folder / _HANDED_OVER).write_bytes(pickle.dumps(job))


def _in_kernel_tuner(limits: Limits, folder: Path) -> None:
    """A worker gives it the same driver as isatool had."""
    from isatool.worker.process import Worker

    *job, access = pickle.loads((limits.folder / _HANDED_OVER).read_bytes())
    cold = {"CUDA_CACHE_PATH": "cache", "PYOPENCL_NO_CACHE": "1", "OPENBLAS_NUM_THREADS": str(os.cpu_count())}
    with Worker(
        access.environment.with_variables(**cold), "Kernel Tuner", limits.until - time.time()
    ) as worker:
        (folder / _FIGURES).write_bytes(pickle.dumps(worker.call(_tune_kernel, *job, access.position)))
        print(worker.output())


def _tune_kernel(programs, side, interface, dispatch, position) -> tuple[float, list[float]]:
    import kernel_tuner
    import numpy as np
    import pyopencl as cl

    from isatool.apis.opencl.device import opencl_devices
    from isatool.case.contents import expected_outputs, initial_contents
    from isatool.case.steps import Memory

    inputs = initial_contents(side)
    expected, arguments, answer = expected_outputs(side, inputs), [], []
    for parameter, value in zip(interface.parameters, dispatch.values, strict=True):
        name = value.allocation if isinstance(value, Memory) else None
        if name:
            arguments.append(
                np.array(inputs.get(name, np.zeros(side.arrays[name].shape)), side.arrays[name].type)
            )
        else:
            arguments.append(np.frombuffer(value, parameter.dtype)[0])
        answer.append(np.asarray(expected[name], arguments[-1].dtype) if name in expected else None)
    device = opencl_devices()[position]
    sizes = {f"block_size_{axis}": [size] for axis, size in zip("xyz", dispatch.group_size, strict=True)}

    def source(parameters):
        return programs[parameters["isatool_variant"]].text

    results, _ = kernel_tuner.tune_kernel(
        interface.entry,
        source,
        dispatch.items,
        arguments,
        sizes | {"isatool_variant": [*range(len(programs))]},
        answer=answer,
        atol=1e-3 * max(float(np.abs(each).max()) for each in answer if each is not None),
        lang="OpenCL",
        platform=cl.get_platforms().index(device.platform),
        device=device.platform.get_devices().index(device),
        compiler_options=programs[0].options.split(),
    )
    # Its own account of each variant leaves out its start, as the time of isatool's tries does.
    parts = ("compile_time", "verification_time", "benchmark_time")
    seconds = sum(each[part] for each in results for part in parts) / 1e3
    return seconds, [each["time"] if isinstance(each["time"], float) else inf for each in results]


def run(case: str, count: int, limits: Limits) -> None:
    tasks = [Task("isatool", _in_isatool, (case, count)), Task("kernel-tuner", _in_kernel_tuner)]
    totals = []
    for ended in run_all(tasks, limits):
        if not (ended.folder / _FIGURES).exists():
            print(f"{ended.name}: no result", flush=True)
            continue
        seconds, times = pickle.loads((ended.folder / _FIGURES).read_bytes())
        totals.append((seconds, ended.seconds))
        speed = f"{seconds:.2f} s, {seconds / len(times):.3f} s a try, {ended.seconds:.1f} s in all"
        outcome = f"{times.count(inf)} failed, and the best is number {times.index(min(times))}"
        print(f"{ended.name}: {len(times)} variants of {case} in {speed}; {outcome}", flush=True)
    if len(totals) == 2:
        tries, whole = (theirs / ours for ours, theirs in zip(*totals, strict=True))
        print(f"isatool is {tries:.2f}x as quick for a try, and {whole:.2f}x in all.")
