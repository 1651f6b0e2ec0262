"""Times the emulator beside Oclgrind, on the same OpenCL kernels, inputs and workgroups, on one core each.

Run it from the repository's root: python -m benchmarks.beside_oclgrind [CASE ...]

Both run every workgroup at the case's CPU size. Building the kernel and making its inputs are not timed.
Oclgrind interprets optimised LLVM IR and seeks no races. The emulator runs IGC's code for tgl.
The probes are left out, since some have no CPU size.
"""

import os
import re
import sys
import time
from statistics import geometric_mean

import numpy as np
import pyopencl as cl

from benchmarks.mutation.reference import OCLGRIND
from isatool.case.bundled import bundled_cases
from isatool.case.contents import Contents, initial_contents
from isatool.case.load import load_case
from isatool.case.model import LocalMemory
from isatool.case.steps import Memory
from isatool.case.variant import variant_of
from isatool.engine.analysis import program_of
from isatool.engine.emulation.job import Effort, Job, job_of
from isatool.engine.emulation.launches import LoadedSide
from isatool.engine.listings import gather_listings

DEADLINE = 120.0


def emulator_seconds(job: Job, inputs: Contents) -> float:
    loaded = LoadedSide(job, job.real, [*map(program_of, job.listings)])
    start = time.process_time()
    loaded.run(inputs, None)
    return time.process_time() - start


def oclgrind_seconds(context: cl.Context, job: Job, inputs: Contents) -> float:
    side, (dispatch,) = job.real
    text = variant_of(side).with_defines()
    program = cl.Program(context, text).build(["-w", *side.options.cl_options.split()], cache_dir=False)
    kernel, queue = cl.Kernel(program, job.interfaces[0].entry), cl.CommandQueue(context)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {
        name: cl.Buffer(context, flags, hostbuf=inputs.get(name, np.zeros(array.nbytes, np.uint8)))
        for name, array in side.arrays.items()
    }
    for position, value in enumerate(dispatch.values):
        if isinstance(value, Memory):
            kernel.set_arg(position, buffers[value.name])
        else:
            kernel.set_arg(
                position, cl.LocalMemory(value.nbytes) if isinstance(value, LocalMemory) else value
            )
    start = time.process_time()
    cl.enqueue_nd_range_kernel(queue, kernel, dispatch.items, dispatch.group_size).wait()
    return time.process_time() - start


def main() -> None:
    jobs = {}
    for name in sys.argv[1:] or [each for each in bundled_cases() if not re.search("^probe_|_cuda$", each)]:
        case = load_case(name)
        case = case.on_cpu or case
        if not any(array.image for array in case.sides["left"].arrays.values()):
            listings = gather_listings(case, None, {}, "tgl", DEADLINE).listings
            job = job_of(case, "left", listings, None, Effort(most=float("inf")), DEADLINE)
            inputs = initial_contents(job.real.side)
            jobs[name] = job, inputs, emulator_seconds(job, inputs)
    # The drivers' workers would inherit these, so they are set last.
    os.environ.update(OCL_ICD_VENDORS=str(OCLGRIND), OCLGRIND_NUM_THREADS="1")
    (platform,) = (each for each in cl.get_platforms() if each.name == "Oclgrind")
    context, ratios = cl.Context(platform.get_devices()), []
    for name, (job, inputs, ours) in jobs.items():
        theirs = oclgrind_seconds(context, job, inputs)
        ratios.append(theirs / ours)
        print(f"{name:16} emulator {ours:7.3f} s  Oclgrind {theirs:7.3f} s  {ratios[-1]:7.2f}x", flush=True)
    print(f"The emulator has {geometric_mean(ratios):.1f}x Oclgrind's speed, as a geometric mean.")


if __name__ == "__main__":
    main()
