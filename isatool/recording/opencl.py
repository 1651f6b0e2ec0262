"""Follows a program's OpenCL state, from the messages of layers/opencl.c. Each `on_` method takes one."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import NamedTuple

from isatool.case.build_options import BuildOptions
from isatool.case.model import LocalMemory
from isatool.compilers.targets import target_of_gpu
from isatool.recording.model import CannotRecord, Passed, Pipeline, RecordedDevice, RecordedLaunch, Span
from isatool.recording.recorder import Recorder, Snapshot

_CPU = 2
_TEXTS = ("source", "options", "folder", "entry", "device_name", "driver_version", "platform")
"""These messages give the parts of the one that follows them."""
_NO_SOURCE = "Its program was loaded as a binary or linked from parts, and has no source. Turn off any cache."


class _Build(NamedTuple):
    source: bytes
    options: bytes
    folder: bytes


@dataclass
class _Kernel:
    arguments: dict[int, bytes | LocalMemory | None] = field(default_factory=dict)
    """None is a pointer into shared virtual memory."""
    pipeline: Pipeline | None = None


class OpenClListener:
    def __init__(self, recorder: Recorder, saved_binaries: dict[bytes, _Build]) -> None:
        self._recorder = recorder
        self._saved_binaries = saved_binaries
        """By a binary's hash. One process may build what another loads."""
        self._texts = dict.fromkeys(_TEXTS, b"")
        self._buffers: dict[int, Span] = {}
        self._loaded: dict[int, bytes] = {}
        self._kernels: dict[int, _Kernel] = {}
        self._running: dict[int, Pipeline] = {}
        self._snapshots: dict[int, Snapshot] = {}

    def receive(self, name: str, words: Sequence[int], data: bytes) -> Sequence[int] | None:
        if name in self._texts:
            self._texts[name] = data
            return None
        answer: Sequence[int] | None = getattr(self, f"on_{name}")(data, *words)
        return answer

    def close(self) -> None:
        for snapshot in self._snapshots.values():
            # The layer waits for a launch that it copies, so one that hung or crashed has not been counted.
            self._recorder.count(snapshot.pipeline, dispatches=1)
            self._recorder.release(snapshot, "The program ended before the launch did.")

    def on_buffer(self, _: bytes, handle: int, size: int, parent: int, offset: int) -> None:
        self._buffers[handle] = Span(parent or handle, offset, size, handle, 0)

    def on_buffer_gone(self, _: bytes, handle: int) -> None:
        self._buffers.pop(handle, None)

    def on_binary_saved(self, binary: bytes, _: int) -> None:
        self._saved_binaries[hashlib.sha256(binary).digest()] = self._build()

    def on_binary_loaded(self, binary: bytes, program: int) -> None:
        self._loaded[program] = hashlib.sha256(binary).digest()

    def on_kernel(self, _: bytes, handle: int, original: int) -> None:
        self._kernels[handle] = _Kernel(dict(self._kernels.get(original, _Kernel()).arguments))

    def on_argument(self, value: bytes, kernel: int, index: int, size: int) -> None:
        self._kernels.setdefault(kernel, _Kernel()).arguments[index] = value or LocalMemory(size)

    def on_shared_pointer(self, _: bytes, kernel: int, index: int) -> None:
        self._kernels.setdefault(kernel, _Kernel()).arguments[index] = None

    def on_built(self, _: bytes, kernel: int, program: int, kind: int, vendor: int, model: int) -> None:
        text = {
            name: each.decode(errors="replace").strip()
            for name, each in self._texts.items()
            if name != "source"
        }
        target = None if kind & _CPU else target_of_gpu(vendor, model, text["device_name"])
        driver = f"{text['platform']} {text['driver_version']}"
        device = RecordedDevice(
            text["device_name"], driver, bool(kind & _CPU), target.name if target else None
        )
        build = self._build()
        if not build.source:
            build = self._saved_binaries.get(self._loaded.get(program, b""), build)

        def make() -> Pipeline:
            folder = Path(os.fsdecode(build.folder))
            options = _options(os.fsdecode(build.options), text["entry"], folder)
            return Pipeline("opencl", text["entry"], device, build.source, options, folder=folder)

        self._kernels.setdefault(kernel, _Kernel()).pipeline = self._recorder.pipeline(
            (device, build, text["entry"]), make
        )

    def on_launch(
        self, data: bytes, serial: int, handle: int, number: int, open_events: int
    ) -> Sequence[int] | None:
        """`number` counts the kernel's launches if the layer waits for an answer, and else is 0."""
        kernel, sizes = self._kernels.get(handle), tuple(memoryview(data).cast("Q"))
        if kernel is None or kernel.pipeline is None:
            answer = self._recorder.pass_over_inherited()
            return answer if number else None
        self._running[serial] = kernel.pipeline
        if not number:
            return None
        items = tuple(filter(None, sizes[:3]))
        snapshot, answer = self._recorder.plan(
            kernel.pipeline, number, prod(items), lambda: self._launch(kernel, items, sizes, open_events)
        )
        if snapshot:
            self._snapshots[serial] = snapshot
        return answer

    def on_snapshot(self, copies: bytes, serial: int) -> None:
        self._recorder.keep(self._snapshots.pop(serial), copies)

    def on_enqueued(self, _: bytes, serial: int, failed: int) -> None:
        snapshot = self._snapshots.pop(serial, None)
        if failed:
            self._running.pop(serial, None)
        elif serial in self._running:
            self._recorder.count(self._running[serial], dispatches=1)
        if snapshot and not failed and not self._recorder.runs_kernels:
            self._recorder.keep(snapshot, None)
        elif snapshot:
            self._recorder.release(snapshot, None if failed else "Its buffers could not be read.")

    def on_finished(self, _: bytes, serial: int, nanoseconds: int) -> None:
        if pipeline := self._running.pop(serial, None):
            self._recorder.count(pipeline, seconds=nanoseconds * 1e-9)

    def _build(self) -> _Build:
        return _Build(*(self._texts[name] for name in _Build._fields))

    def _launch(
        self, kernel: _Kernel, items: tuple[int, ...], sizes: tuple[int, ...], open_events: int
    ) -> RecordedLaunch:
        """A value that equals a buffer's handle is taken for that buffer, until the types are known."""
        group_size = sizes[3 : 3 + len(items)] if sizes[3] else None
        assert kernel.pipeline is not None
        refusals = {
            _NO_SOURCE: not kernel.pipeline.code,
            "It has a global offset, which a case cannot say.": any(sizes[6:]),
            "Its last workgroup is only partly filled, which a case cannot say.": any(
                total % max(each, 1) for total, each in zip(items, group_size or (), strict=False)
            ),
            "It takes a pointer into shared virtual memory.": None in kernel.arguments.values(),
            "A user event was open, so copying its buffers could have hung the program.": open_events
            and self._recorder.runs_kernels,
        }
        for reason in (reason for reason, applies in refusals.items() if applies):
            raise CannotRecord(reason)
        arguments: dict[str, Passed] = {}
        for index, value in sorted(kernel.arguments.items()):
            assert value is not None
            is_handle = isinstance(value, bytes) and len(value) == 8
            buffer = (
                self._buffers.get(int.from_bytes(value, "little"))
                if is_handle and isinstance(value, bytes)
                else None
            )
            arguments[str(index)] = buffer or value
        launch = RecordedLaunch(items, group_size, arguments, set())
        launch.writable = set(launch.spans())
        return launch


def _options(text: str, entry: str, folder: Path) -> BuildOptions:
    """Takes the defines and the include folders apart, so that a case can change and save them."""
    try:
        words = iter(shlex.split(text))
    except ValueError:
        words = iter(text.split())
    defines, folders, rest = {}, [], []
    for word in words:
        if word.startswith("-D"):
            name, equals, value = (word[2:] or next(words, "")).partition("=")
            defines[name] = value if equals else "1"
        elif word.startswith("-I"):
            folders.append(folder / (word[2:] or next(words, ".")))
        elif word.startswith("-U"):
            defines.pop(name := word[2:] or next(words, ""), None)
            rest.append(f"-U{name}")
        else:
            rest.append(word)
    return BuildOptions(defines=defines, include_dirs=folders, entry=entry, cl_options=shlex.join(rest))
