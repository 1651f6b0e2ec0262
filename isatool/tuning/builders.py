"""Workers that compile variants with the GPU's own driver, and emulate them, while another one times."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, ParamSpec, TypeVar

from isatool.apis import binary
from isatool.base.errors import CompileError, DriverCrash, IsatoolError
from isatool.base.interruption import Threads
from isatool.case.model import Side
from isatool.compilers.live import LiveBuild, live_build
from isatool.engine.devices.discovery import DeviceAccess
from isatool.engine.run.runner import Runner
from isatool.languages.spirv.front_end import is_invalid
from isatool.toolchain.environment import Environment
from isatool.tuning.edits.protocol import runs_listed_kernel
from isatool.tuning.lab import code_of
from isatool.worker.process import Worker

P = ParamSpec("P")
R = TypeVar("R")


class Compiled(NamedTuple):
    code: str
    runner: Runner
    """It belongs to a builder, which has no buffers."""
    cache: dict[Path, bytes]


class Workers:
    """Workers that end together. The pool of `borrow` keeps too few for a search."""

    def __init__(self, environment: Environment, title: str, deadline: float) -> None:
        self._environment, self._title, self._deadline = environment, title, deadline
        self._started: list[Worker] = []
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[Worker] = []

    def start(self) -> Worker:
        with self._lock:
            if self._closed:
                raise DriverCrash(f"{self._title} was stopped.")
            self._started.append(Worker(self._environment, self._title, self._deadline))
            return self._started[-1]

    def call(self, function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """Runs a job in an idle worker, or else in a new one."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        worker = idle or self.start()
        try:
            return worker.call(function, *arguments, **keywords)
        finally:
            if not worker.closed:
                self._idle.append(worker)

    def kill(self) -> None:
        """Does not wait, since a process that has a GPU's context is slow to die."""
        with self._lock:
            self._closed = True
        for worker in self._started:
            worker.kill()

    def close(self) -> None:
        self.kill()
        for worker in self._started:
            worker.close()


class Builders:
    """A driver may compile only one kernel at a time in a process, and a compiler may crash on a variant."""

    def __init__(self, original: Runner, access: DeviceAccess, count: int, threads: Threads) -> None:
        self._original, self._access = original, access
        live = self._live()
        environment = (
            access.environment + binary.saving("binary") + (live.environment if live else Environment())
        )
        self.workers = Workers(environment, f"The compiler of {access.device.name}", original.worker.deadline)
        self._idle: SimpleQueue[Runner | None] = SimpleQueue()
        self._takes_binaries = True
        for _ in range(count):
            threads.submit(self._start)
        self.original_code = self._code_of(original, live)

    def compile(self, side: Side, deadline: float, needs_listing: bool) -> Compiled:
        """Runs in any thread."""
        builder, live = self._idle.get(), self._live()
        try:
            if builder is None or builder.worker.closed:
                builder = self._opened()
            builder.worker.deadline = deadline
            if live:
                live.take_cache(builder.worker)
            is_listed = live and (needs_listing or not live.gives_machine_code)
            variant = self.bound(builder.variant(side, live if is_listed else None))
            if _is_invalid(variant) and not _is_invalid(self._original):
                raise CompileError("The edited module is not valid SPIR-V.")
            return Compiled(
                self._code_of(variant, live), variant, live.take_cache(builder.worker) if live else {}
            )
        finally:
            self._idle.put(builder)

    def load(self, compiled: Compiled) -> Runner:
        """Builds it beside the original, from what the builder's driver made.

        NVIDIA's OpenCL binary is only PTX, so its cache goes along. If the driver does not take that
        entry, it may have ignored a register limit, and then only the source gives the builder's code.
        """
        original, built, live = self._original, compiled.runner, self._live()
        if live:
            live.take_cache(original.worker)
            live.put_cache(original.worker, compiled.cache)
        if self._takes_binaries:
            with suppress(CompileError):
                variant = original.variant(built.side, kernels=built.kernels, prebuilt=built.prebuilt)
                if not live or live.take_cache(original.worker).keys() == compiled.cache.keys():
                    return self.bound(variant)
                live.put_cache(original.worker, compiled.cache)
            self._takes_binaries = not compiled.cache
        return self.bound(original.variant(built.side, kernels=built.kernels))

    def bound(self, variant: Runner) -> Runner:
        variant.bind(lambda launch: self._original.dispatches[launch].group_size)
        return variant

    def _live(self) -> LiveBuild | None:
        return live_build(self._access.device) if self._access.device.kind == "gpu" else None

    def _code_of(self, runner: Runner, live: LiveBuild | None) -> str:
        """A kernel whose code the driver does not tell counts by its source."""
        side, machine_code, listing = runner.side, None, runner.listing
        if live and live.gives_machine_code:
            listing = None
            with suppress(binary.UnreadableDump, KeyError):
                machine_code = live.machine_code(runner.prebuilt[side.listed].binary, runner.worker)
        sources = [
            kernel.code
            for kernel, launch in zip(runner.kernels, side.launches, strict=True)
            if not ((listing or machine_code) and runs_listed_kernel(launch, side))
        ]
        parts = machine_code, runner.dispatches, sources
        is_parsed_apart = listing and runner is not self._original
        return runner.worker.call(code_of, listing, *parts) if is_parsed_apart else code_of(listing, *parts)

    def _start(self) -> None:
        """A failure is met again by the first build, which reports it."""
        builder = None
        try:
            with suppress(IsatoolError):
                builder = self._opened()
        finally:
            self._idle.put(builder)

    def _opened(self) -> Runner:
        device, position = self._access.device, self._access.position
        builder = Runner(self._original.side, device, position, self.workers.start(), for_variants=True)
        try:
            builder.open()
        except IsatoolError:
            builder.worker.close()
            raise
        return builder


def _is_invalid(runner: Runner) -> bool:
    """A driver does not check a module, and may make anything of a wrong one."""
    return any(is_invalid(each.code) for each in runner.kernels)
