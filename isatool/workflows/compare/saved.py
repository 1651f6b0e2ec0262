"""A saved run as the input of a new one. It is untrusted, so only a checked copy is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from os.path import isfile, normpath
from pathlib import Path

import msgspec

from isatool.base.archive import require_within_limits, scratch_folder, unpacked
from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE, saved_checksums
from isatool.case.arguments import is_data_file
from isatool.case.build_options import BuildOptions
from isatool.case.document import read_document
from isatool.case.layout import SOURCES, link_or_copy, write_files
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.compilers.compiler import target_for
from isatool.compilers.offline import offline_compiler
from isatool.compilers.targets import find_target
from isatool.results.comparison import Comparison
from isatool.results.listing import Build
from isatool.results.saved_run import load_run, rejecting_malformed
from isatool.toolchain.request import is_released, nearest_toolchain
from isatool.workflows.saved_runs import intact


@contextmanager
def saved_case(path: Path, options: BuildOptions) -> Iterator[Case]:
    """Yields the untrusted case of a run folder or an archive. The rest of the run lies beside it."""
    with unpacked(path) as saved, scratch_folder(path) as copy:
        with rejecting_malformed(path):
            run = intact(load_run(saved))
            files, data = portable_files(run)
            write_files(copy, files)
            for name, file in data.items():
                link_or_copy(file, copy / name)
        try:
            case = load_case(copy / run.case_file, options, confined=True)
        except InputError as error:
            advice = (
                f"If you have read and trust the run's files, `isatool compare` takes {run.case_file} itself."
            )
            raise InputError(f"{error} {advice}") from None
        yield case


def portable_files(run: Comparison) -> tuple[dict[str, bytes], dict[str, Path]]:
    """Returns the run's files without its reports, and apart from them where its data files are.

    The case then names only released toolchains.
    """
    folder = Path(run.folder or "").resolve()
    if Path(run.case_file).name != run.case_file:
        raise InputError(f"{folder / RUN_FILE} is damaged: it must name a case file beside it.")
    names = [RUN_FILE, run.case_file]
    for files in (side.files for side in run.sides.values()):
        names += filter(
            None, [files.source, files.listing, files.spirv, files.interfaces, *files.intermediates]
        )
    present = (str(file.relative_to(folder)) for file in (folder / SOURCES).rglob("*") if not file.is_dir())
    # An editor's swap and backup files are not sources, and some hold the names of the user and the host.
    sources = (
        name
        for name in saved_checksums(folder) or present
        if name.startswith(f"{SOURCES}/") and not name.endswith(("~", ".swp"))
    )
    paths = {name: _plain_file(folder, name) for name in chain(names, sources)}
    data = {name: paths.pop(name) for name in [*paths] if is_data_file(name) and name not in names}
    require_within_limits(folder, [file.stat().st_size for file in paths.values()])
    contents = {name: file.read_bytes() for name, file in paths.items()}
    return contents | {run.case_file: _portable_case(run, paths[run.case_file])}, data


def offline_toolchain(build: Build) -> str:
    """Returns the build's toolchain if it is a released one, and else the nearest for its GPU."""
    if is_released(build.toolchain):
        return build.toolchain
    offered = find_target(target_for(build.api, build.target)).toolchains
    return nearest_toolchain(offline_family(build), build.version, offered)


def offline_family(build: Build) -> str:
    """A GPU that is not one of the targets has no offline compiler, and gets the default target's."""
    return offline_compiler(build.api, target_for(build.api, build.target)).FAMILY


def _plain_file(folder: Path, name: str) -> Path:
    file = folder / name
    if "\0" in name or name != normpath(name) or name.startswith(("/", "../")):
        raise InputError(f"{folder}: {name!r} lies outside the run folder.")
    if not isfile(file):  # noqa: PTH113 (Path raises for a name that is too long)
        raise InputError(f"{folder}: the run's file {name} is missing.")
    if file.resolve() != file:
        raise InputError(f"{folder}: {name} goes through a link, which a saved run may not.")
    return file


def _portable_case(run: Comparison, file: Path) -> bytes:
    try:
        document = read_document(file)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    for name, side in run.sides.items():
        table = getattr(document, name)
        if table is None:
            raise InputError(f"{file} has no {name} side, so it is not the case of this run.")
        if not is_released(str(table.get("toolchain"))) or not is_released(side.build.toolchain):
            table["toolchain"] = offline_toolchain(side.build)
    return msgspec.toml.encode(document)
