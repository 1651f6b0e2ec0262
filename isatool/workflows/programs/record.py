"""The launches of an unmodified program, as cases."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import Api, api_title
from isatool.base.run_folder import check_destination, new_run_folder
from isatool.base.scratch import Scratch
from isatool.base.whole_file import explaining_failure
from isatool.base.wording import counted
from isatool.compilers.targets import DEFAULT_TARGET, find_target
from isatool.recording.folder import RecordingFolder
from isatool.recording.layers import opencl_layer, vulkan_layer
from isatool.recording.opencl import OpenClListener
from isatool.recording.recorder import Recorder
from isatool.recording.server import Server
from isatool.recording.store import Store
from isatool.recording.vulkan import VulkanListener
from isatool.results.encoding import to_json
from isatool.results.recording import RECORDING_FILE, Recording
from isatool.toolchain.environment import Environment
from isatool.workflows.programs.drivers import absent_gpu, opencl_loader, present_devices, toolchains_for
from isatool.workflows.programs.process import Command, run_hooked, words_of

DEFAULT_MAX_SIZE = 2**30
_LAYERS = {"vulkan": vulkan_layer, "opencl": opencl_layer}
_LIBRARY_SWITCHES = {
    # ggml names its pipelines only with this.
    "GGML_VK_DEBUG_MARKERS": "1",
    # PyOpenCL and tinygrad would load binaries from their caches, which have no source.
    "PYOPENCL_NO_CACHE": "1",
    "CCACHE": "0",
}
# ggml passes over a CPU driver unless it is named.
_CPU_SWITCHES = {"GGML_VK_VISIBLE_DEVICES": "0"}
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", re.IGNORECASE | re.ASCII)


def record(
    command: Command,
    *,
    target: str | None = None,
    toolchains: str | Sequence[str] = (),
    api: Api | None = None,
    kernels: str | Sequence[str] = (),
    max_size: int | str = DEFAULT_MAX_SIZE,
    out: str | Path | None = None,
    keep_stdout_clear: bool = False,
    environment: Environment = Environment(),  # noqa: B008 (it is frozen)
) -> Recording:
    """Runs the program, and writes cases for each Vulkan or OpenCL kernel that it launches.

    With a target or a toolchain the program is shown that GPU, which runs nothing. `kernels` are parts of
    names, with `*` for any text. `keep_stdout_clear` sends the program's standard output to standard error.
    """
    words, limit, apis = words_of(command, "record"), _bytes_in(max_size), _apis(api)
    destination = None if out is None else Path(out)
    program = os.fsencode(Path(words[0]).name).decode(errors="replace")
    check_destination(destination)
    existing = destination if destination and destination.exists() else None
    model = find_target(target or DEFAULT_TARGET) if target or toolchains else None
    with Scratch() as scratch:
        drivers, has_gpu = (
            (absent_gpu(toolchains_for(toolchains, model, apis), model), True)
            if model
            else present_devices(apis, scratch)
        )
        environment += drivers + _hooks(apis, has_gpu, scratch)
        folder = _private_folder(program, destination)
        store = Store(folder, limit)
        recorder = Recorder(store, [kernels] if isinstance(kernels, str) else kernels, runs_kernels=not model)
        listeners = {
            "vulkan": partial(VulkanListener, recorder),
            "opencl": partial(OpenClListener, recorder, {}),
        }
        contents = RecordingFolder(folder, program, store)
        try:
            with Server(listeners) as server:  # type: ignore[arg-type]
                status = run_hooked(words, environment + server.environment, None, keep_stdout_clear)
            with explaining_failure(f"save the recording in {folder}", "another folder with --out"):
                contents.write([each for each in recorder.pipelines if each.is_wanted])
                result = Recording(
                    cases=contents.cases,
                    skipped=contents.skipped,
                    program=program,
                    exit_status=status,
                    target=model.name if model else None,
                    data_bytes=store.size,
                    notes=[*recorder.notes, *_notes(recorder, server, environment, apis)],
                    folder=None,
                )
                if result.cases:
                    (folder / RECORDING_FILE).write_bytes(to_json(result))
        finally:
            if not contents.cases:
                contents.discard()
                if folder != existing:
                    with suppress(OSError):
                        folder.rmdir()
    cases = [replace(case, path=str(folder / case.path)) for case in result.cases]
    return replace(result, cases=cases, folder=str(folder) if cases else None)


def _apis(named: Api | None) -> list[Api]:
    if named is not None and named.lower() not in _LAYERS:
        raise InputError(f"--api {named}: choose from {', '.join(_LAYERS)}.")
    return [named.lower()] if named else list(_LAYERS)


def _bytes_in(size: int | str) -> int:
    if not (found := _SIZE.fullmatch(str(size).strip())):
        raise InputError(f"--max-size {size}: write a size such as 500M or 4G.")
    return int(float(found[1]) * 1024 ** " kmgt".index((found[2] or " ").lower()))


def _hooks(apis: Sequence[Api], has_gpu: bool, scratch: Path) -> Environment:
    """A switch that the user has set stays as it is."""
    switches = _LIBRARY_SWITCHES | ({} if has_gpu else _CPU_SWITCHES)
    environment = Environment().with_variables(
        **{name: os.environ.get(name, ours) for name, ours in switches.items()}
    )
    for api in apis:
        environment += _LAYERS[api]()
    # NVIDIA's own loader, and ocl-icd before 2.3, take no layers.
    return environment + opencl_loader(scratch, always=True) if "opencl" in apis else environment


def _private_folder(program: str, out: Path | None) -> Path:
    """It is filled in place, so that what was saved outlives any crash."""
    with new_run_folder(program, out, private=True) as folder:
        pass
    return folder.path


def _notes(recorder: Recorder, server: Server, environment: Environment, apis: Sequence[Api]) -> list[str]:
    pipelines = recorder.pipelines
    notes = [
        f"Recording of one process ended early, on an error of isatool's: {each!r}"
        for each in server.failures
    ]
    if others := [each.name for each in pipelines if not each.is_wanted]:
        names = ", ".join([*dict.fromkeys(others)][:8])
        notes.append(
            f"--kernel left out {counted(len(others), 'pipeline')}, such as {names}. Shares are of the rest."
        )
    if pipelines and not recorder.runs_kernels:
        notes.append(
            "The GPU that the program was shown runs nothing. Its results mean nothing, and the cases have "
            "generated inputs and no `expect`."
        )
    if not pipelines:
        used = " and ".join(map(api_title, sorted(server.apis)))
        wanted = " or ".join(map(api_title, apis))
        notes.append(
            f"The program used {used}, but launched no kernel."
            if used
            else f"The program used no {wanted} device."
        )
    if not pipelines and environment.loader:
        notes.append(
            "If it starts another to do the work, name that one: these drivers load only in the one named."
        )
    return notes
