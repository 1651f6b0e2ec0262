"""Decides whether a fault matters, on the Oclgrind interpreter. It uses no code and no input of isatool's."""

import functools
import math
import multiprocessing
import os
import re
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import pyopencl as cl

from benchmarks.mutation.launches import DEFINES, LAUNCHES, Data
from benchmarks.mutation.pairs import Pair, group_size, parameters

OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
CLEAR_CHANGE = 1e-2
"""Of a float's own size, or of the buffer's lower quartile if that is larger, so that zeros do not count."""
ROUNDING = 1e-5
CPU_SECONDS = 4
MATTERS = ("changed", "invalid write", "invalid read")

_TYPES = {"float": np.float32, "half": np.float16, "int": np.int32, "uint": np.uint32, "image": np.float32}


def label(pair: Pair, faulty: str) -> str:
    """One of `MATTERS`, or `undefined`, `slight`, `harmless`, `hangs` or `does not compile`."""
    try:
        buffers, log = _simulate(pair.name, faulty)
    except BrokenProcessPool:
        return "hangs"
    if buffers is None:
        return "does not compile"
    change = max(map(_change, buffers, _right_buffers(pair)))
    if change > CLEAR_CHANGE:
        return "changed"
    for access in ("write", "read"):
        if f"Invalid {access}" in log:
            return f"invalid {access}"
    if log:
        return "undefined"
    return "slight" if change > ROUNDING else "harmless"


@functools.cache
def _right_buffers(pair: Pair) -> list[np.ndarray]:
    buffers, log = _simulate(pair.name, pair.opencl)
    if log:
        raise ValueError(f"Oclgrind finds fault with {pair.name} itself:\n{log}")
    return buffers


def _change(values: np.ndarray, right: np.ndarray) -> float:
    if right.dtype.kind != "f":
        return math.inf if (values != right).any() else 0.0
    if not np.isfinite(values).all():
        return math.inf
    sizes = np.abs(right.astype(float))
    floor = np.quantile(sizes[sizes > 0], 0.25)
    return float((np.abs(values.astype(float) - right) / np.maximum(sizes, floor)).max())


def _simulate(name: str, source: str) -> tuple[list[np.ndarray] | None, str]:
    """Every buffer after the launch, and Oclgrind's complaints. A process of its own ends an endless loop."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with tempfile.NamedTemporaryFile("r") as log, ProcessPoolExecutor(1, context) as process:
        return process.submit(_launch, name, source, log.name).result(), log.read()


def _launch(name: str, source: str, log: str) -> list[np.ndarray] | None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.environ.update(
        OCL_ICD_VENDORS=str(OCLGRIND),
        OCLGRIND_LOG=log,
        OCLGRIND_DATA_RACES="1",
        OCLGRIND_NUM_THREADS="1",
        OCLGRIND_MAX_ERRORS="200",
    )
    [platform] = [each for each in cl.get_platforms() if each.name == "Oclgrind"]
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    # The optimiser would remove some invalid accesses before Oclgrind saw them.
    options = ["-w", "-cl-opt-disable", *DEFINES.get(name, [])]
    try:
        program = cl.Program(context, source).build(options, cache_dir=False)
    except cl.RuntimeError:
        return None
    [kernel] = program.all_kernels()
    items, *given = LAUNCHES[name]
    random = np.random.default_rng(list(name.encode()))
    made = [
        _argument(context, kind, value, random)
        for (_, kind), value in zip(parameters(source), given, strict=True)
    ]
    for position, (argument, _) in enumerate(made):
        kernel.set_arg(position, argument)
    group = group_size(source)[: len(items)]
    rounded = [math.ceil(count / size) * size for count, size in zip(items, group, strict=True)]
    cl.enqueue_nd_range_kernel(queue, kernel, rounded, group)
    for memory, contents in made:
        if isinstance(memory, cl.Image):
            cl.enqueue_copy(queue, contents, memory, origin=(0, 0), region=memory.shape)
        elif contents is not None:
            cl.enqueue_copy(queue, contents, memory)
    return [contents for _, contents in made if contents is not None]


def _argument(
    context: cl.Context, kind: str, value: Data | float | None, random: np.random.Generator
) -> tuple[object, np.ndarray | None]:
    if kind == "sampler_t":
        return cl.Sampler(context, True, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR), None
    dtype = _TYPES[re.search(r"float|half|u?int|image", kind)[0]]
    if not isinstance(value, Data):
        return dtype(value), None
    if value.ascending:
        contents = np.sort(random.choice(np.arange(value.low, value.high), value.count, replace=False))
    else:
        contents = random.uniform(value.low, value.high, value.count)
    contents = contents.astype(dtype)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    if "image" not in kind:
        return cl.Buffer(context, flags, hostbuf=contents), contents
    side = math.isqrt(value.count // 4)
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    return cl.create_image(context, flags, rgba, (side, side), hostbuf=contents), contents
