"""Writes a result's run folder, and the files that were asked for beside it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE, check_destination, new_run_folder
from isatool.base.whole_file import write_whole
from isatool.report.csv.sheet import paint_csv
from isatool.report.view.sheets.model import Sheet
from isatool.results.bisection import Bisection
from isatool.results.check import CheckRun
from isatool.results.corpus import Corpus
from isatool.results.encoding import to_json
from isatool.results.sweep import Sweep

R = TypeVar("R", Sweep, Corpus, Bisection, CheckRun)


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    html: Path | None
    csv: Path | None
    keep_run: bool

    @classmethod
    def of(
        cls, out: str | Path | None, html: str | Path | None, csv: str | Path | None, *, always: bool
    ) -> "Outputs":
        """Checked before the work, so that it is not lost. Unless `always`, only `out` saves a run."""
        folder, page, table = (None if path is None else Path(path) for path in (out, html, csv))
        if always or folder:
            check_destination(folder)
        for flag, file, suffixes in (("--html", page, (".html", ".htm")), ("--csv", table, (".csv",))):
            # A forgotten file name would make the next argument, a kernel, the file to overwrite.
            if file and (file.is_dir() or (file.is_file() and file.suffix.lower() not in suffixes)):
                raise InputError(f"{flag} {file} would overwrite something else. Name a {suffixes[0]} file.")
        return cls(folder, page, table, always or folder is not None)

    def save(
        self, name: str, result: R, view: Callable[[R], Sheet], files: Mapping[str, str] | None = None
    ) -> R:
        """`files` are more texts for the run folder, by their names in it."""
        if not (self.keep_run or self.html or self.csv):
            return result
        from isatool.report.html.sheet import paint_sheet_html

        sheet = view(result)
        if self.keep_run:
            with new_run_folder(name, self.out) as folder:
                (folder.path / RUN_FILE).write_bytes(to_json(result))
                write_whole(folder.path / "report.html", paint_sheet_html(sheet))
                write_whole(folder.path / "rows.csv", paint_csv(sheet))
                for file, text in (files or {}).items():
                    write_whole(folder.path / file, text)
            result.folder = str(folder.path)
        if self.html:
            write_whole(
                self.html, paint_sheet_html(sheet, os.path.relpath(result.folder or ".", self.html.parent))
            )
        if self.csv:
            write_whole(self.csv, paint_csv(sheet))
        return result
