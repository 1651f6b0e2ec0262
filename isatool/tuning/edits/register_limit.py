"""Sets how many registers a work-item may have. More hide latency, and fewer let more threads run."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.compilers.targets import AMD, NVIDIA
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.attributes import added_attribute, arguments_of, without_attribute
from isatool.tuning.syntax.grammar import CUDA, OPENCL
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.splices import Copy, replacement

ID = "register-limit"

_LIMITS = {128: 0.9, 64: 0.85, 255: 0.8, 32: 0.25}
_SM_REGISTERS, _WARP = 65_536, 32
_SM_THREADS, _SM_BLOCKS = 2048, 32
_REMEDIES = ("spills", "low-occupancy", "exposed-load-latency", "serialised-loads")
_FIXED_SIZE = "reqd_work_group_size"

_edit = partial(Edit, id=ID, slot="registers", remedies=_REMEDIES)


def propose(subject: Subject) -> Iterator[Edit]:
    kernel, vendor = subject.kernel, subject.context.vendor
    if kernel and vendor == AMD and subject.language == OPENCL:
        yield from _waves(kernel)
    if not kernel or vendor != NVIDIA or any("maxrregcount" in each for each in subject.compiler_options):
        return
    lanes = -(-(subject.group_lanes or 1) // _WARP) * _WARP
    for limit, promise in _LIMITS.items():
        if limit * lanes > _SM_REGISTERS:
            continue
        if subject.language == OPENCL:
            yield from _in_opencl(subject, kernel, limit, promise)
        elif subject.language == CUDA:
            yield from _in_cuda(kernel, limit, promise)


def _in_opencl(subject: Subject, kernel: Kernel, limit: int, promise: float) -> Iterator[Edit]:
    """A required size overrides the option, so the size moves from the kernel to its launch."""
    option, size = f"-cl-nv-maxrregcount={limit}", subject.draft.interface.workgroup_size
    removal = without_attribute(kernel, _FIXED_SIZE)
    if size and not removal:
        return
    is_implied = size and any(each.group_size is None for each in subject.draft.launches)
    launch = f", and launch with the local size {' x '.join(map(str, size))}" if size else ""
    yield _edit(
        label=f"allow {limit} registers",
        promise=promise,
        host_change=f"Build with {option}{launch}.",
        options=BuildOptions(cl_options=option),
        splices=(removal,) if removal else (),
        relaunch=(lambda each: replace(each, group_size=each.group_size or size)) if is_implied else None,
    )


def _in_cuda(kernel: Kernel, limit: int, promise: float) -> Iterator[Edit]:
    """Launch bounds override the option. There, the least number of blocks on an SM sets the limit."""
    label, file = f"allow {limit} registers", kernel.entry.file
    if not {"__launch_bounds__", "__maxnreg__"} & kernel.head_words:
        option = f"--maxrregcount={limit}"
        options = BuildOptions(cl_options=option)
        yield _edit(label=label, promise=promise, host_change=f"Compile with {option}.", options=options)
    elif len(bounds := arguments_of(kernel, "__launch_bounds__")) in (1, 2):
        (start, end), last = bounds[0], bounds[-1][1]
        threads = kernel.source.constant(file.code[start:end], file, start, {})
        blocks = _SM_REGISTERS // (limit * -(-threads // _WARP) * _WARP) if threads else 0
        if threads and 0 < blocks <= min(_SM_BLOCKS, _SM_THREADS // threads):
            # Another edit may replace the first argument, which is why this one starts after it.
            splice = replacement(file.file, end, last + 1, f", {blocks}", Copy(last, last + 1))
            yield _edit(label=label, promise=promise, splices=(splice,))


def _waves(kernel: Kernel) -> Iterator[Edit]:
    if "amdgpu_waves_per_eu" not in kernel.head_words:
        for least, most in ((1, 2), (1, 4), (8, 0)):
            label = f"plan for at most {most} waves" if most else f"leave registers for {least} waves"
            attribute = f"amdgpu_waves_per_eu({least}, {most})" if most else f"amdgpu_waves_per_eu({least})"
            yield _edit(
                label=f"{label} on a SIMD", promise=0.4, splices=(added_attribute(kernel, attribute),)
            )
