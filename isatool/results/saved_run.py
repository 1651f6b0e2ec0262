"""Reads the result in a run folder, whichever command saved it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE, read_run_file, require_unchanged
from isatool.results.bisection import Bisection
from isatool.results.check import CheckRun
from isatool.results.comparison import Aborted, Comparison
from isatool.results.corpus import Corpus
from isatool.results.encoding import Result
from isatool.results.probe import ProbeRun
from isatool.results.shrink import Shrunk
from isatool.results.sweep import Sweep
from isatool.results.tune import Tuning

BatchRun = Sweep | Corpus | Bisection | CheckRun | Tuning | Shrunk
SavedRun = Comparison | ProbeRun | BatchRun


def load_run(run_folder: str | Path) -> Comparison:
    """Takes the folder or its run.json."""
    run = load_any_run(run_folder)
    if isinstance(run, ProbeRun):
        raise InputError(f"{run_folder} is a run of `probe`, and not a comparison.")
    return run


def load_any_run(run_folder: str | Path) -> Comparison | ProbeRun:
    """Loads a run about one kernel or one device, and rejects a batch run."""
    run = load_saved(run_folder)
    if isinstance(run, BatchRun):
        pair = isinstance(run, Tuning) and run.pair and Path(run.folder or "", Path(run.pair).name)
        raise InputError(
            f"{run_folder} is a run of `{run.__struct_config__.tag}`, which only `isatool report` reads. "
            f"For a bug report, run `isatool compare` on {pair or 'one of its kernels'}."
        )
    return run


def load_saved(run_folder: str | Path) -> SavedRun:
    path = Path(run_folder)
    file = path / RUN_FILE if path.is_dir() else path
    if not file.is_file() or file.suffix.lower() == ".toml":
        raise InputError(f"{path} is not a run: expected a folder with a {RUN_FILE}, as `compare` saves.")
    text = read_run_file(file.parent, file.name)
    try:
        schema = msgspec.json.decode(text, type=Result).schema
        if schema != Result().schema:
            raise InputError(f"{file} has schema {schema}, which this isatool cannot read. Upgrade isatool.")
        run: SavedRun | Aborted = msgspec.json.decode(text, type=SavedRun | Aborted)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a saved comparison: {error}") from None
    if file.name == RUN_FILE:
        require_unchanged(file.parent)
    if isinstance(run, Aborted):
        times = f" Its times are in {RUN_FILE}." if run.timing else ""
        raise InputError(f"{path} holds no comparison.{times} That run ended with: {run.error}")
    if isinstance(run, Comparison) and len(run.sides) != 2:
        raise InputError(f"{file} is damaged: it must name two sides.")
    run.folder = str(file.parent)
    return run


@contextmanager
def rejecting_malformed(run: str | Path) -> Iterator[None]:
    """Turns an error into an InputError, since a saved run may be well typed and yet inconsistent."""
    try:
        yield
    except UnicodeEncodeError:
        raise
    except (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise InputError(
            f"{run} is damaged: the values in its {RUN_FILE} do not fit together "
            f"({type(error).__name__}: {str(error)[:200]}). Make the run again."
        ) from error
