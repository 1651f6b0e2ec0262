"""Workers that compile variants with the GPU's own driver, while another one times."""

from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from isatool.apis import binary
from isatool.base.errors import CompileError, IsatoolError
from isatool.base.interruption import Threads
from isatool.case.model import Side
from isatool.compilers.compiler import CacheEntries, CachesMachineCode, GivesMachineCode
from isatool.compilers.live import LiveBuild, live_build
from isatool.engine.devices.discovery import DeviceAccess
from isatool.engine.run.runner import Runner
from isatool.languages.spirv.front_end import is_invalid
from isatool.toolchain.environment import Environment
from isatool.tuning.edits.protocol import runs_listed_kernel
from isatool.tuning.lab import code_of
from isatool.worker.pool import Workers
from isatool.worker.process import Worker


class Compiled(NamedTuple):
    code: str
    runner: Runner
    """It belongs to a builder, which has no buffers."""
    cache: CacheEntries


class Builders:
    """A driver may compile only one kernel at a time in a process, and a compiler may crash on a variant."""

    def __init__(self, original: Runner, access: DeviceAccess, count: int, threads: Threads) -> None:
        self._original, self._access = original, access
        live = self._live()
        driver = live.driver if live else None
        self._reader = driver if isinstance(driver, GivesMachineCode) else None
        self._cache = driver if isinstance(driver, CachesMachineCode) else None
        environment = (
            access.environment + binary.saving("binary") + (live.environment if live else Environment())
        )
        self.workers = Workers(environment, f"The compiler of {access.device.name}", original.worker.deadline)
        self._idle: SimpleQueue[Runner | None] = SimpleQueue()
        self._takes_binaries = True
        for _ in range(count):
            threads.submit(self._start)
        self.original_code = self._code_of(original)

    def compile(self, side: Side, deadline: float, needs_listing: bool) -> Compiled:
        """Runs in any thread."""
        builder = self._idle.get()
        try:
            if builder is None or builder.worker.closed:
                builder = self._opened()
            builder.worker.deadline = deadline
            self._take_cache(builder.worker)
            live = self._live() if needs_listing or not self._reader else None
            variant = self.bound(builder.variant(side, live))
            if _is_invalid(variant) and not _is_invalid(self._original):
                raise CompileError("The edited module is not valid SPIR-V.")
            return Compiled(self._code_of(variant), variant, self._take_cache(builder.worker))
        finally:
            self._idle.put(builder)

    def load(self, compiled: Compiled) -> Runner:
        """Builds it beside the original, from what the builder's driver made.

        NVIDIA's OpenCL binary is only PTX, so its cache goes along. If the driver does not take that
        entry, it may have ignored a register limit, and then only the source gives the builder's code.
        """
        original, built = self._original, compiled.runner
        self._replace_cache(original.worker, compiled.cache)
        if self._takes_binaries:
            with suppress(CompileError):
                variant = original.variant(built.side, kernels=built.kernels, prebuilt=built.prebuilt)
                if self._take_cache(original.worker).keys() == compiled.cache.keys():
                    return self.bound(variant)
                self._replace_cache(original.worker, compiled.cache)
            self._takes_binaries = not compiled.cache
        return self.bound(original.variant(built.side, kernels=built.kernels))

    def bound(self, variant: Runner) -> Runner:
        variant.bind(lambda launch: self._original.dispatches[launch].group_size)
        return variant

    def _live(self) -> LiveBuild | None:
        return live_build(self._access.device) if self._access.device.kind == "gpu" else None

    def _take_cache(self, worker: Worker) -> CacheEntries:
        return self._cache.take_cache(worker) if self._cache else {}

    def _replace_cache(self, worker: Worker, entries: CacheEntries) -> None:
        if self._cache:
            self._cache.take_cache(worker)
            self._cache.put_cache(worker, entries)

    def _code_of(self, runner: Runner) -> str:
        """A kernel whose code the driver does not tell counts by its source."""
        side, machine_code, listing = runner.side, None, runner.listing
        if self._reader:
            listing = None
            with suppress(binary.UnreadableDump, KeyError):
                machine_code = self._reader.machine_code(runner.prebuilt[side.listed].binary, runner.worker)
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
