"""Runs tests on one device through one API. A hang or a crash costs one test and a new worker."""

from collections import Counter
from typing import Self

from isatool.base.errors import DeadlineExceeded, EnvironmentFailure, InputError
from isatool.engine.devices.discovery import Access
from isatool.probes import jobs
from isatool.probes.backends.apis import APIS
from isatool.probes.backends.protocol import Unsupported
from isatool.probes.kernel_code import code_of, compare_command
from isatool.probes.model import Test
from isatool.probes.naming import name_of
from isatool.probes.outcome import Figure
from isatool.results.probe import Measurement
from isatool.worker.process import DEFAULT_DEADLINE, Worker

_HANGS_BEFORE_SKIPPING = 2


class Session:
    def __init__(self, access: Access, label: str, deadline: float) -> None:
        self._access, self._label, self._deadline = access, label, deadline
        self._hangs: Counter[object] = Counter()
        self._lost: str | None = None
        self._worker, self.largest_buffer = self._open()

    def measure(self, probe: str, test: Test, max_seconds: float) -> Measurement:
        outcome = self._outcome(test, max_seconds)
        row = Measurement(
            device=self._label,
            test=name_of(test.setup),
            value=None,
            unit=test.unit,
            counts=test.counts,
            status="ok",
            probe=probe,
            setup=test.setup,
        )
        if isinstance(outcome, Figure):
            row.value, row.interval, row.samples, row.note = (
                outcome.value,
                outcome.interval,
                outcome.samples,
                outcome.note,
            )
            row.verified, row.route = True, outcome.route
            row.compare = compare_command(test.kernels[0]) if test.comparable else None
        else:
            row.status, row.reason = outcome
            row.verified = False if row.status == "wrong" else None
        return row

    def _outcome(self, test: Test, max_seconds: float) -> jobs.Outcome:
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
            language = APIS[self._access.device.api].language
            code = {kernel: code_of(kernel, language, self._deadline) for kernel in test.kernels}
        except Unsupported as refusal:
            return "unsupported", str(refusal)
        except DeadlineExceeded as error:
            self._hangs[family] += 1
            return "timeout", str(error)
        self._worker.deadline = deadline = self._deadline + max_seconds
        try:
            return self._worker.call(jobs.run_test, test, code, max_seconds)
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
            return worker, worker.call(jobs.open_bench, device.api, self._access.position, device.kind)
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
