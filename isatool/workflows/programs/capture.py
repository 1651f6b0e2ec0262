"""The listings of an unmodified program."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from isatool.base.registry import Api
from isatool.base.run_folder import check_destination, new_run_folder
from isatool.base.scratch import Scratch
from isatool.case.layout import write_files
from isatool.compilers.compiler import Dump
from isatool.compilers.intel import igc, mesa
from isatool.compilers.intel.igc_dumps import read_folder
from isatool.compilers.intel.mesa_log import MesaLog, spec_values
from isatool.compilers.targets import DEFAULT_TARGET, Target, find_target, intel_target
from isatool.recording.layers import vulkan_layer
from isatool.results.encoding import to_json
from isatool.results.listing import Capture, CapturedListing
from isatool.toolchain.environment import Environment
from isatool.workflows.programs.drivers import absent_gpu, opencl_loader, toolchains_for
from isatool.workflows.programs.process import Command, run_hooked, words_of

_LONGEST_NAME = 100


def capture(
    command: Command,
    *,
    target: str | None = None,
    toolchains: str | Sequence[str] = (),
    out: str | Path | None = None,
    keep_stdout_clear: bool = False,
) -> Capture:
    """Runs the program and saves each compute kernel that Intel's drivers compile for it.

    With a target or a toolchain it runs on the stand-in device, which only compiles.
    `keep_stdout_clear` sends the program's standard output to standard error.
    """
    words = words_of(command, "capture")
    destination = None if out is None else Path(out)
    check_destination(destination)
    model = intel_target(find_target(target or DEFAULT_TARGET), "capture") if target or toolchains else None
    chains = toolchains_for(toolchains, model, ("vulkan", "opencl")) if model else []
    log = MesaLog(model, is_shared=True)
    with Scratch() as scratch, Scratch() as links:
        environment = absent_gpu(chains, model) + opencl_loader(links) if model else Environment()
        environment += mesa.dump_environment() + igc.dump_environment(scratch) + vulkan_layer()
        environment = environment.with_variables(PYOPENCL_NO_CACHE="1", ISATOOL_COMPILE_IN_TURN="1")
        status = run_hooked(words, environment, log, keep_stdout_clear)
        found: list[tuple[Api, Dump]] = [("opencl", dump) for _, dump in read_folder(scratch)]
    found += [("vulkan", dump) for dump in log.dumps]
    listings, files = _named(found)
    result = Capture(
        folder=None,
        exit_status=status,
        target=model.name if model else None,
        toolchains=[chain.name for chain in chains],
        listings=listings,
        notes=_notes(listings, log, model, environment, status),
    )
    if listings:
        files["capture.json"] = to_json(result).decode()
        with new_run_folder(Path(words[0]).name, destination) as folder:
            write_files(folder.path, {name: text.encode() for name, text in files.items()})
        result.folder = str(folder.path)
    return result


def _named(found: list[tuple[Api, Dump]]) -> tuple[list[CapturedListing], dict[str, str]]:
    """Makes one file for each distinct listing. Kernels that share a name are numbered."""
    listings: dict[object, CapturedListing] = {}
    files: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for api, dump in found:
        spec = spec_values(dump.intermediates.get("final.nir", ""))
        if (key := (dump.text, *spec.items())) not in listings:
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", dump.name)[:_LONGEST_NAME].strip("-") or "kernel"
            stem = f"{name}.{api}"
            taken[stem] += 1
            stem += f".{taken[stem]}" if taken[stem] > 1 else ""
            files[f"{stem}.asm"] = dump.text
            files |= {f"intermediates/{stem}.{kind}": text for kind, text in dump.intermediates.items()}
            listings[key] = CapturedListing(
                file=f"{stem}.asm", api=api, name=dump.name, simd_width=dump.simd_width, spec=spec
            )
    return list(listings.values()), files


def _notes(
    listings: list[CapturedListing],
    log: MesaLog,
    target: Target | None,
    environment: Environment,
    status: int,
) -> list[str]:
    notes = []
    if target and (listings or not status):
        notes.append(
            "The stand-in device runs nothing, so any results that the program printed mean nothing."
        )
    if log.damaged:
        notes.append(
            f"{log.damaged} Vulkan listings were dropped: other output was mixed into their lines. "
            "Have the program compile in one process, with its own logging off."
        )
    if listings or log.damaged:
        return notes
    if status:
        notes.append(f"The program ended with status {status} and compiled no kernel. See its own messages.")
    if not target:
        notes.append("No Intel driver compiled a compute kernel. With no Intel GPU, add --target tgl.")
    elif not status:
        notes.append(
            f"No compute kernel was compiled. {target.name} is known to {', '.join(target.toolchains)}."
        )
    if environment.loader:
        notes.append(
            "If the program starts another to do the work, name that one instead: "
            "these drivers load only in the program that is named."
        )
    return notes
