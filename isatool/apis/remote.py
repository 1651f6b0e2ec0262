"""A runtime in a worker, called from outside as if it were here."""

import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, cast

from isatool.apis.protocol import Runtime, backend_of
from isatool.base.registry import Api
from isatool.case.steps import Size
from isatool.worker.process import Worker

_SUMMED_BYTES = 4 << 20

_runtime: Runtime
"""A worker process has one runtime at a time."""


class RemoteRuntime(Runtime, Protocol):
    def subgroup_size(self, kernel: int, group_size: Size) -> int:
        """Only a runtime whose driver keeps several SIMD widths of a kernel implements this."""

    def checksum(self, name: str) -> tuple[int, ...]:
        """Spares a buffer the trip between processes."""


class _Proxy:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def checksum(self, name: str) -> tuple[int, ...]:
        return self._worker.call(_checksum, name)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._worker.call, _call, method)


def open_remote(
    worker: Worker, api: Api, position: int, codes: Sequence[object], for_variants: bool = False
) -> RemoteRuntime:
    """Replaces any runtime that the worker has."""
    worker.call(_open, api, position, codes, for_variants)
    return cast(RemoteRuntime, _Proxy(worker))


def _open(api: Api, position: int, codes: Sequence[object], for_variants: bool) -> None:
    global _runtime
    _runtime = backend_of(api).open_runtime(position, codes, for_variants)


def _checksum(name: str) -> tuple[int, ...]:
    data = _runtime.read(name).data
    parts = (data[start : start + _SUMMED_BYTES] for start in range(0, len(data), _SUMMED_BYTES))
    with ThreadPoolExecutor(4) as threads:
        return tuple(threads.map(zlib.crc32, parts))


def _call(method: str, *arguments: object) -> object:
    return getattr(_runtime, method)(*arguments)
