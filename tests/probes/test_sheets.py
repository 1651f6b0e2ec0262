"""The text of a probe run, of a log and of a comparison, pinned once on made-up figures."""

import io
import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.console import Console
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from isatool.probes.compare import compare_runs
from isatool.probes.logs.read import read_log
from isatool.probes.rules import diagnose
from isatool.report.markdown.sheet import paint_sheet_markdown
from isatool.report.terminal.sheet import paint_sheet
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import Bullets, Callout, Cell, Column, Digest, Sheet, Snippet, Table
from isatool.report.view.sheets.probe import sheet_of_probe
from isatool.report.view.sheets.probe_logs import sheet_of_log, sheet_of_probe_comparison
from isatool.results.probe import ProbedDevice, ProbeRun
from tests.probes.logs.printed import clpeak
from tests.probes.test_rules import LINK, on_device, read, stream, sweep, write

GITHUB = MarkdownIt("commonmark").enable("table")


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


def measured_run():
    rows = [
        *sweep(read, [1.5, 1.5, 1.5, 1.7, 20, 20]),
        *sweep(write, [20] * 6),
        read(26, memory="pinned"),
        write(24, memory="pinned"),
        write(25, memory="pinned", variant="transfer-queue"),
        on_device(60),
        on_device(10, "rectangle"),
        stream(450, data="random"),
        stream(1400, data="zeros"),
        *(
            replace(maker(None, memory="usm", status="unsupported"), reason="No USM.")
            for maker in (read, write)
        ),
    ]
    rows = [
        replace(each, probe="memory" if each.setup.operation == "stream" else "transfer") for each in rows
    ]
    device = ProbedDevice(
        label="gpu", name="Acme GPU", api="vulkan", kind="gpu", driver="Acme 1.0", link=LINK
    )
    findings, observations = diagnose([device], rows)
    return ProbeRun(
        measurements=rows, findings=findings, observations=observations, devices=[device], seconds=9.5
    )


def printed(sheet, full=False):
    console = Console(file=io.StringIO(), width=110, color_system=None)
    paint_sheet(sheet, console, full)
    return re.sub(r"(?m) +$", "", console.file.getvalue())


TEXTS = {
    "run": lambda: printed(sheet_of_probe(measured_run())),
    "run-markdown": lambda: paint_sheet_markdown(sheet_of_probe(measured_run())),
    "log": lambda: printed(sheet_of_log(read_log(clpeak(read=2) + clpeak(name="Other"), "log.txt"))),
    "comparison": lambda: printed(
        sheet_of_probe_comparison(
            compare_runs(read_log(clpeak(read=2), "old.txt"), read_log(clpeak(), "new.txt"))
        )
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text(name, snapshot):
    assert TEXTS[name]() == snapshot(extension_class=TextFile)


def test_full_and_markdown_name_every_test_and_the_default_sums_up_sweeps():
    run = measured_run()
    sheet, tests = sheet_of_probe(run), [each.test for each in run.measurements]
    for text in (printed(sheet, full=True), paint_sheet_markdown(sheet)):
        assert [test for test in tests if test not in text] == []
    assert run.measurements[1].test not in printed(sheet)


def test_users_text_stays_text_in_every_part_of_a_sheets_markdown():
    text = "</details><img src=x> | @all [a](http://a.example)\n# b ```"
    row, callout = [Cell(text, note=text)], Callout(text, text, text, text, "bad")
    sections = [
        Table(
            text, [Column(text, definition=text)], [row, row], 1, text, Digest([row], note=text), [callout]
        ),
        Bullets(text, [Statement(text)] * 2, 1),
        Snippet(text, row),
    ]
    sheet = Sheet(text, text, [Statement(text)], sections, [], [text], [callout], legend=text)
    page = re.sub(r"<pre>.*?</pre>", "", GITHUB.render(paint_sheet_markdown(sheet)), flags=re.DOTALL)
    assert not re.search(r"<img|<a |@all|http://", page)
    assert [page.count(tag) for tag in ("<h1>", "<details>", "</details>", "<td>")] == [1, 2, 2, 3]
