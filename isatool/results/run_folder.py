"""The folder that one command saves. It appears whole or not at all, and never replaces another."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path

import msgspec

from isatool.results.bisection import Bisection
from isatool.results.check import Check
from isatool.results.comparison import Aborted, Comparison
from isatool.results.corpus import Corpus
from isatool.results.encoding import Result
from isatool.results.errors import InputError
from isatool.results.probe import ProbeRun
from isatool.results.scratch import Scratch
from isatool.results.sweep import Sweep
from isatool.results.whole_file import explaining_failure

RUN_FILE = "run.json"
DEFAULT_PARENT = Path("reports")
MAX_FILE_BYTES = 256 << 20

BatchRun = Sweep | Corpus | Bisection | Check
SavedRun = Comparison | ProbeRun | BatchRun


def check_destination(out: Path | None) -> None:
    """Called before the work, so that minutes of it are not lost to a bad `--out`."""
    folder = out or DEFAULT_PARENT
    with _saving_in(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        with tempfile.TemporaryFile(dir=existing) as trial:
            trial.write(b"room")


def _saving_in(folder: Path) -> AbstractContextManager[None]:
    return explaining_failure(f"save a run in {folder}", "another folder with --out")


@dataclass
class NewFolder:
    path: Path
    """A draft inside the `with` block, and the folder's final place after it."""


@contextmanager
def new_run_folder(name: str, out: Path | None) -> Iterator[NewFolder]:
    """It becomes `out` if that is new or empty, and else `<name>-<time>` inside `out`."""
    parent = out or DEFAULT_PARENT
    plain = re.sub(r"[^A-Za-z0-9_+-]+", "_", name)[:100]
    stem = f"{plain if plain.strip('_') else 'run'}-{datetime.now():%Y%m%d-%H%M%S}"
    dated = (parent / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    is_new = out is not None and not os.path.lexists(out)
    beside = parent.parent if is_new else parent
    with _saving_in(parent), ExitStack() as stack:
        beside.mkdir(parents=True, exist_ok=True)
        draft = stack.enter_context(Scratch(beside)) / "run"
        draft.mkdir()
        folder = NewFolder(draft)
        yield folder
        if out is not None and not is_new and len(list(parent.iterdir())) == 1:
            folder.path = _move_contents(draft, parent)
        else:
            folder.path = next(
                each for each in chain([parent] if is_new else [], dated) if _claim(draft, each)
            )


def _claim(draft: Path, folder: Path) -> bool:
    try:
        draft.rename(folder)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        return False
    return True


def _move_contents(draft: Path, folder: Path) -> Path:
    """An existing folder may be someone's working directory, so it stays. run.json comes last."""
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == RUN_FILE):
        shutil.move(entry, folder)
    return folder


def load_run(run_folder: str | Path) -> Comparison:
    """Takes the folder or its run.json."""
    run = load_any_run(run_folder)
    if isinstance(run, ProbeRun):
        raise InputError(f"{run_folder} is a run of `probe`, and not a comparison.")
    return run


def load_any_run(run_folder: str | Path) -> Comparison | ProbeRun:
    """A run about one kernel or one device."""
    run = load_saved(run_folder)
    if isinstance(run, BatchRun):
        raise InputError(
            f"{run_folder} is a run of `{run.__struct_config__.tag}`, which only `isatool report` reads. "
            "For a bug report, run `isatool compare` on one of its kernels."
        )
    return run


def load_saved(run_folder: str | Path) -> SavedRun:
    path = Path(run_folder)
    file = path / RUN_FILE if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"{path} is not a run: expected a folder with a {RUN_FILE}, as `compare` saves.")
    text = read_run_file(file.parent, file.name)
    try:
        schema = msgspec.json.decode(text, type=Result).schema
        if schema != Result().schema:
            raise InputError(f"{file} has schema {schema}, which this isatool cannot read. Upgrade isatool.")
        run: SavedRun | Aborted = msgspec.json.decode(text, type=SavedRun | Aborted)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a saved comparison: {error}") from None
    if isinstance(run, Aborted):
        raise InputError(f"{path} holds no comparison. That run ended with: {run.error}")
    if isinstance(run, Comparison) and len(run.sides) != 2:
        raise InputError(f"{file} is damaged: it must name two sides.")
    run.folder = str(file.parent)
    return run


@contextmanager
def distrusting(run: str | Path) -> Iterator[None]:
    """For all that is made from a saved run, whose values may be well typed and yet not fit together."""
    try:
        yield
    except UnicodeEncodeError:
        raise
    except (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise InputError(
            f"{run} is damaged: the values in its {RUN_FILE} do not fit together "
            f"({type(error).__name__}: {str(error)[:200]}). Make the run again."
        ) from error


def read_run_file(folder: Path, name: str) -> str:
    """A run may come from a stranger, so the names in it lead nowhere but into its own folder."""
    if "\0" in name:
        raise InputError(f"{folder}: {name[:200]!r} cannot be the name of a file.")
    file = Path(os.path.realpath(folder / name))
    if not file.is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: {name} lies outside the run folder.")
    if not os.path.isfile(file):  # noqa: PTH113 (Path raises for a name that is too long)
        raise InputError(f"{folder}: the run's file {name} is missing.")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return file.read_bytes().decode("utf-8-sig", errors="replace")
