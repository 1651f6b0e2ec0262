"""A runtime in a worker, called from outside as if it were here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, cast

from isatool.apis.protocol import Runtime, backend_of
from isatool.base.registry import Api
from isatool.case.steps import Size
from isatool.worker.process import Worker

_runtime: Runtime
"""A worker process has one runtime at a time."""


class RemoteRuntime(Runtime, Protocol):
    def subgroup_size(self, kernel: int, group_size: Size) -> int:
        """Only a runtime whose driver keeps several SIMD widths of a kernel implements this."""


class _Proxy:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._worker.call, _call, method)


def open_remote(worker: Worker, api: Api, position: int, codes: Sequence[object]) -> RemoteRuntime:
    """Replaces any runtime that the worker has."""
    worker.call(_open, api, position, codes)
    return cast(RemoteRuntime, _Proxy(worker))


def _open(api: Api, position: int, codes: Sequence[object]) -> None:
    global _runtime
    _runtime = backend_of(api).open_runtime(position, codes)


def _call(method: str, *arguments: object) -> object:
    return getattr(_runtime, method)(*arguments)
