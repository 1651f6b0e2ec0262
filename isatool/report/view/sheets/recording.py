"""What `record` saved: the program's kernels, ranked by their time on the device."""

import shlex
from pathlib import PurePath

from rich.filesize import decimal

from isatool.base.wording import counted
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import Bullets, Cell, Column, Sheet, Snippet, Table
from isatool.report.view.wording import duration
from isatool.results.recording import RecordedCase, Recording, SkippedLaunch

_SHOWN = 15
_ON_CPU = (
    "The times are a CPU driver's, and may include its compiling. A GPU would rank the kernels otherwise."
)


def sheet_of_recording(recording: Recording) -> Sheet:
    firsts, caseless = recording.pipelines()
    hottest = next(iter(firsts), None)
    commands = (
        [Cell(f"isatool {command} {shlex.quote(hottest.path)}") for command in ("inspect", "time")]
        if hottest
        else []
    )
    return Sheet(
        title=recording.program,
        subtitle=" and ".join(dict.fromkeys(f"on {case.device}" for case in recording.cases)),
        statements=_statements(recording, len(firsts)),
        sections=[_kernels(firsts, caseless), _skipped(recording), Snippet("To study the first", commands)],
        records=recording.cases,
        notes=recording.notes,
    )


def _statements(recording: Recording, pipelines: int) -> list[Statement]:
    status = recording.exit_status
    ending = [Statement(f"The program ended with status {status}.", tone="bad")] if status else []
    if not recording.cases:
        return [Statement("Nothing was recorded.", tone="bad"), *ending]
    saved = f"Saved {counted(len(recording.cases), 'case')} of {counted(pipelines, 'pipeline')}"
    size = recording.data_bytes
    data = f", and {decimal(size)} of its buffers, which may be weights or prompts" if size else ""
    statements = [
        Statement(f"{saved} in {recording.folder}."),
        Statement(f"It holds the program's kernels{data}. Only you can read it, and git ignores it."),
    ]
    if any(case.on_cpu for case in recording.cases):
        statements.append(Statement(_ON_CPU, "measured"))
    return statements + ending


def _kernels(firsts: list[RecordedCase], caseless: list[SkippedLaunch]) -> Table:
    """A kernel that has no case is ranked too, since it may be the one that takes the time."""
    labelled: list[tuple[str, RecordedCase | SkippedLaunch]] = [
        *((PurePath(case.path).name, case) for case in firsts),
        *((f"{each.name} (not recorded)", each) for each in caseless if firsts),
    ]
    labelled.sort(key=lambda each: each[1].pipeline)
    columns = [Column("Case"), Column("Launches", "counted", numeric=True)]
    rows = [[Cell(label), Cell(f"{each.dispatches:,}")] for label, each in labelled]
    if total := sum(each.seconds or 0 for _, each in labelled):
        on_cpu = any(case.on_cpu for case in firsts)
        columns += [
            Column("CPU time" if on_cpu else "GPU time", "measured", numeric=True),
            Column("Share", "measured", numeric=True),
        ]
        for row, (_, each) in zip(rows, labelled, strict=True):
            figures = (
                ("-", "-")
                if each.seconds is None
                else (duration(each.seconds), f"{each.seconds / total:.1%}")
            )
            row += map(Cell, figures)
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
