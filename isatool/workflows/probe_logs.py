"""Diagnoses other benchmarks' output, and compares two logs or saved probe runs. No driver is needed."""

import re
from pathlib import Path

from isatool.base.archive import unpacked
from isatool.base.errors import InputError
from isatool.base.run_folder import check_destination
from isatool.base.text_file import STANDARD_INPUT, is_text, name_of_input, read_text_file
from isatool.probes.compare import compare_runs
from isatool.probes.logs.read import MAX_LOG_BYTES, read_log
from isatool.results.probe import ProbeRun
from isatool.results.probe_comparison import ProbeComparison
from isatool.results.saved_run import load_any_run

LogSource = str | Path | ProbeRun
_SAVED_RUN = re.compile(r'\s*\{\s*"kind":')


def read_probe_log(log: LogSource, *, out: LogSource | None = None) -> ProbeRun:
    """Takes a log's path or text, `-` for standard input, or a probe run. `out` saves a run for `bug`."""
    if out is not None:
        check_destination(Path(out))
    run = _read(log)
    if out is not None:
        from isatool.workflows.probe import save_probe_run

        if run.log is None:
            raise InputError(f"{run.folder} is a saved run already. Leave out --out.")
        save_probe_run(run, Path(out))
    return run


def compare_probe_logs(left: LogSource, right: LogSource) -> ProbeComparison:
    """Each side is what `read_probe_log` takes."""
    if str(left) == str(right) == STANDARD_INPUT:
        raise InputError("Only one side can be standard input. Save the other to a file.")
    return compare_runs(_read(left), _read(right))


def _read(source: LogSource) -> ProbeRun:
    if isinstance(source, ProbeRun):
        return source
    if is_text(source):
        return read_log(str(source), "the text")
    is_piped = str(source) == STANDARD_INPUT
    with unpacked(Path(source)) as path:
        if is_piped or not path.is_dir():
            text = read_text_file(source, MAX_LOG_BYTES, "Keep only the benchmark's output.")
            if not _SAVED_RUN.match(text):
                return read_log(text, name_of_input(source))
            if is_piped:
                raise InputError("Standard input holds a saved run. Name its folder or its file instead.")
        run = load_any_run(path)
    if not isinstance(run, ProbeRun):
        raise InputError(f"{source} is a run of `compare`, not of `probe`. See it with `isatool report`.")
    run.folder = run.folder if path == Path(source) else str(source)
    return run
