"""What `record` saved: the program's kernels, ranked by their time on the device."""

import shlex
from pathlib import PurePath

from rich.filesize import decimal

from isatool.base.wording import counted
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import Bullets, Cell, Column, Sheet, Snippet, Table
from isatool.report.view.wording import duration
from isatool.results.recording import RecordedCase, Recording

_SHOWN = 15
_ON_CPU = (
    "The times are a CPU driver's, and may include its compiling. A GPU would rank the kernels otherwise."
)


def sheet_of_recording(recording: Recording) -> Sheet:
    firsts: dict[str, RecordedCase] = {}
    for case in recording.cases:
        firsts.setdefault(PurePath(case.path).name.partition(".")[0], case)
    hottest = next(iter(firsts.values()), None)
    commands = (
        [Cell(f"isatool {command} {shlex.quote(hottest.path)}") for command in ("inspect", "time")]
        if hottest
        else []
    )
    return Sheet(
        title=recording.program,
        subtitle=" and ".join(dict.fromkeys(f"on {case.device}" for case in recording.cases)),
        statements=_statements(recording, len(firsts)),
        sections=[_kernels(recording, firsts), _skipped(recording), Snippet("To study the first", commands)],
        records=recording.cases,
        notes=recording.notes,
    )


def _statements(recording: Recording, pipelines: int) -> list[Statement]:
    if not recording.cases:
        return [Statement("Nothing was recorded.", tone="bad")]
    saved = f"Saved {counted(len(recording.cases), 'case')} of {counted(pipelines, 'pipeline')}"
    size = recording.data_bytes
    data = f", and {decimal(size)} of its buffers, which may be weights or prompts" if size else ""
    statements = [
        Statement(f"{saved} in {recording.folder}."),
        Statement(f"It holds the program's kernels{data}. Only you can read it, and git ignores it."),
    ]
    if any(case.on_cpu for case in recording.cases):
        statements.append(Statement(_ON_CPU, "measured"))
    if recording.exit_status:
        statements.append(Statement(f"The program ended with status {recording.exit_status}.", tone="bad"))
    return statements


def _kernels(recording: Recording, firsts: dict[str, RecordedCase]) -> Table:
    """Shares are of all kernels' time, also of those that have no case."""
    listed = {(case.name, case.dispatches, case.seconds) for case in firsts.values()}
    unlisted = {(each.name, each.dispatches, each.seconds) for each in recording.skipped} - listed
    total = sum(case.seconds or 0 for case in firsts.values()) + sum(seconds or 0 for *_, seconds in unlisted)
    columns = [Column("Case"), Column("Launches", "counted", numeric=True)]
    rows = [[Cell(PurePath(case.path).name), Cell(f"{case.dispatches:,}")] for case in firsts.values()]
    if total:
        on_cpu = any(case.on_cpu for case in recording.cases)
        columns += [
            Column("CPU time" if on_cpu else "GPU time", "measured", numeric=True),
            Column("Share", "measured", numeric=True),
        ]
        for row, case in zip(rows, firsts.values(), strict=True):
            row += [Cell(duration(case.seconds or 0)), Cell(f"{(case.seconds or 0) / total:.1%}")]
    return Table("Kernels", columns, rows, brief=_SHOWN)


def _skipped(recording: Recording) -> Bullets:
    names: dict[str, dict[str, None]] = {}
    for each in recording.skipped:
        names.setdefault(each.reason, {})[each.name] = None
    items = [
        Statement(
            f"{', '.join([*kernels][:3])}{f' and {len(kernels) - 3} more' * (len(kernels) > 3)}: {reason}"
        )
        for reason, kernels in names.items()
    ]
    return Bullets("Launches that were not recorded", items, brief=_SHOWN)
