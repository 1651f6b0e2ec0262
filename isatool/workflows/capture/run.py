"""The listings of an unmodified program."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.progress import progress
from isatool.base.registry import Api
from isatool.base.run_folder import check_destination, new_run_folder
from isatool.base.scratch import Scratch
from isatool.case.build_options import as_text
from isatool.case.layout import write_files
from isatool.compilers.compiler import Dump
from isatool.compilers.intel import igc, mesa
from isatool.compilers.intel.igc_dumps import read_folder
from isatool.compilers.intel.mesa_log import MesaLog, spec_values
from isatool.compilers.intel.stand_in import NEVER_WAIT, stand_in
from isatool.compilers.targets import DEFAULT_TARGET, Target, find_target, intel_target
from isatool.results.encoding import to_json
from isatool.results.listing import Capture, CapturedListing
from isatool.toolchain import host
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family, Toolchain
from isatool.toolchain.resolve import driver_environment, family_of, resolve_all
from isatool.workflows.capture.hooked_run import run_hooked
from isatool.workflows.capture.serial_layer import serial_layer

_FAMILIES: tuple[Family, ...] = ("mesa", "igc")
_LONGEST_NAME = 100


def capture(
    command: str | Sequence[str | os.PathLike[str] | float],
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
    words = (
        shlex.split(command) if isinstance(command, str) else [as_text(each, "command") for each in command]
    )
    toolchains = [toolchains] if isinstance(toolchains, str) else toolchains
    if not words:
        raise InputError("Name the program to run: isatool capture -- PROGRAM ARGS")
    destination = None if out is None else Path(out)
    check_destination(destination)
    model = intel_target(find_target(target or DEFAULT_TARGET), "capture") if target or toolchains else None
    chains = _toolchains(toolchains, model) if model else []
    log = MesaLog(model, is_shared=True)
    with Scratch() as scratch, Scratch() as links:
        environment = (
            _drivers(chains, model) + mesa.dump_environment() + igc.dump_environment(scratch) + serial_layer()
        )
        environment += _opencl_loader(links) if model else Environment()
        status = run_hooked(words, environment.with_variables(PYOPENCL_NO_CACHE="1"), log, keep_stdout_clear)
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


def _toolchains(names: Sequence[str], target: Target) -> list[Toolchain]:
    """With no names, it takes the newest of each family that knows the target."""
    if not names:
        names = list({name.partition("-")[0]: name for name in target.toolchains}.values())
    wanted = [(name, family) for name in names for family in _FAMILIES if family_of(name) in (None, family)]
    if unused := [name for name in names if name not in dict(wanted)]:
        raise InputError(f"{unused[0]} is not Intel's. Choose from {', '.join(target.toolchains)}.")
    if len({family for _, family in wanted}) < len(wanted):
        raise InputError("A program can load one Mesa and one IGC. Give --toolchain once for each at most.")
    return resolve_all(wanted)


def _drivers(toolchains: list[Toolchain], target: Target | None) -> Environment:
    environment = stand_in(target) if target else Environment()
    for toolchain in toolchains:
        if (driver := driver_environment(toolchain)) is None:
            raise InputError(
                f"{toolchain.name} has only the compiler, and a program needs Intel's OpenCL runtime."
            )
        environment += driver
        if toolchain.family == "igc" and igc.is_igc1(toolchain):
            progress().say(
                f"With {toolchain.name}, a program that waits for an OpenCL kernel on the stand-in waits for "
                "ever. Press Ctrl-C then, and the listings so far are saved."
            )
        elif toolchain.family == "igc":
            environment += NEVER_WAIT
    return environment


def _opencl_loader(folder: Path) -> Environment:
    """A machine with no GPU seldom has OpenCL's loader, so the program gets the one that PyOpenCL brings."""
    package = find_spec("pyopencl")
    loaders = Path(package.origin).parent.glob(".libs/libOpenCL*") if package and package.origin else ()
    if not host.library_version("libOpenCL.so.1"):
        for loader in list(loaders)[:1]:
            (folder / "libOpenCL.so.1").symlink_to(loader)
    # Some programs, such as tinygrad, search this variable themselves, and a private ld.so does not set it.
    search = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(folder)]))
    return Environment(library_dirs=(folder,)).with_variables(LD_LIBRARY_PATH=search)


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
