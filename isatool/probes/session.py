"""Runs tests on one device through one API. A hang or a crash costs one test and a new worker."""

from collections import Counter
from functools import cache
from typing import Any, Self

from isatool.base.errors import CompileError, DeadlineExceeded, EnvironmentFailure, InputError, Unsupported
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.compilers.intel.opencl_spirv import find_ocloc, to_kernel_spirv
from isatool.engine.devices.discovery import DeviceAccess
from isatool.languages.opencl_c.front_end import load_program
from isatool.languages.spirv.front_end import load_shader
from isatool.probes.backends import PROBE_APIS, KernelForm
from isatool.probes.backends.protocol import ProbeKernel, reporting_unsupported
from isatool.probes.naming import name_of
from isatool.probes.tests.harness import ProbeValue, TestOutcome, open_harness, run_test
from isatool.probes.tests.model import ProbeTest
from isatool.results.probe import ProbeMeasurement
from isatool.toolchain.model import Toolchain
from isatool.worker.process import DEFAULT_DEADLINE, Worker

_HANGS_BEFORE_SKIPPING = 2


class ProbeSession:
    def __init__(self, access: DeviceAccess, label: str, deadline: float) -> None:
        self._access, self._label, self._deadline = access, label, deadline
        self._hangs: Counter[object] = Counter()
        self._lost: str | None = None
        self._worker, self.largest_buffer = self._open()

    def measure(self, probe: str, test: ProbeTest, max_seconds: float) -> ProbeMeasurement:
        outcome = self._outcome(test, max_seconds)
        row = ProbeMeasurement(
            device=self._label,
            test=name_of(test.setup),
            value=None,
            unit=test.unit,
            counts=test.counts,
            status="ok",
            probe=probe,
            setup=test.setup,
        )
        if isinstance(outcome, ProbeValue):
            row.value, row.interval, row.samples = outcome.value, outcome.interval, outcome.samples
            row.verified, row.note, row.route = True, outcome.note, outcome.route
            row.compare = compare_command(test.kernels[0]) if test.comparable else None
        else:
            row.status, row.reason = outcome
            row.verified = False if row.status == "wrong" else None
        return row

    def _outcome(self, test: ProbeTest, max_seconds: float) -> TestOutcome:
        setup = test.setup
        family = (
            setup.operation,
            setup.direction,
            setup.memory,
            setup.blocking,
            setup.type,
            setup.peer and (setup.peer, setup.pattern),
        )
        if self._hangs[family] >= _HANGS_BEFORE_SKIPPING:
            return "skipped", "Two tests like it have hung."
        if self._worker.closed and not self._reopen():
            return "skipped", f"The device could not be opened again: {self._lost}"
        try:
            form = PROBE_APIS[self._access.device.api].kernel_form
            code = {kernel: code_of(kernel, form, self._deadline) for kernel in test.kernels}
        except Unsupported as refusal:
            return "unsupported", str(refusal)
        except DeadlineExceeded as error:
            self._hangs[family] += 1
            return "timeout", str(error)
        self._worker.deadline = deadline = self._deadline + max_seconds
        try:
            return self._worker.call(run_test, test.run, setup, code, max_seconds)
        except DeadlineExceeded:
            self._hangs[family] += 1
            return "timeout", f"It did not finish within {deadline:.3g} s, and was stopped."
        except (EnvironmentFailure, InputError) as error:
            # The driver's state is unknown, and must not spoil the next test.
            self._worker.close()
            return "failed", str(error)

    def _open(self) -> tuple[Worker, int]:
        device = self._access.device
        worker = Worker(self._access.environment, self._label, max(self._deadline, DEFAULT_DEADLINE))
        try:
            return worker, worker.call(open_harness, device.api, self._access.position, device.kind)
        except BaseException:
            worker.close()
            raise

    def _reopen(self) -> bool:
        if self._lost is None:
            try:
                self._worker, _ = self._open()
            except EnvironmentFailure as error:
                self._lost = str(error)
        return self._lost is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()


@cache
def code_of(kernel: ProbeKernel, form: KernelForm | None, deadline: float = DEFAULT_DEADLINE) -> Any:
    if form is None:
        raise Unsupported("This API runs none of the probes' kernels.")
    if form == "opencl-spirv":
        return _spirv_of(kernel, deadline)
    bundle = bundled_cases()[kernel.name].parent.parent
    options = BuildOptions(defines={name: str(value) for name, value in kernel.defines})
    if form == "opencl":
        return load_program(bundle / "cl_kernels" / f"{kernel.name}.cl", options)
    with reporting_unsupported():
        return load_shader(bundle / "shaders" / f"{kernel.name}.comp", options)


def _spirv_of(kernel: ProbeKernel, deadline: float) -> bytes:
    """Without a compiler, the tests that need no kernel still run."""
    ocloc = _ocloc()
    if isinstance(ocloc, str):
        raise Unsupported(f"Level Zero's kernels need ocloc. {ocloc}")
    try:
        return to_kernel_spirv(code_of(kernel, "opencl"), ocloc, deadline)
    except DeadlineExceeded:
        raise
    except (CompileError, EnvironmentFailure) as error:
        raise Unsupported(str(error)) from None


@cache
def _ocloc() -> Toolchain | str:
    """Returns ocloc, or the reason why there is none, so that a failed download is not repeated."""
    try:
        return find_ocloc()
    except EnvironmentFailure as error:
        return str(error)


def compare_command(kernel: ProbeKernel) -> list[str]:
    defines = [word for name, value in kernel.defines for word in ("-D", f"{name}={value}")]
    return ["isatool", "compare", kernel.name, *defines]
