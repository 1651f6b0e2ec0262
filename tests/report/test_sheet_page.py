"""The page of a sheet, and that of a probe, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import isatool
from isatool.report.html.sheet import paint_sheet_html
from isatool.report.view.sheets.model import Cell, Chart, Column, Digest, Sheet, Table
from isatool.report.view.sheets.probe import sheet_of_probe

pytestmark = pytest.mark.slow


CHANGES = [
    "78 -> 269",
    "46 -> 53",
    "1,200 -> 600",
    "9 -> 9",
    *(f"{100 * n} -> {120 * n}" for n in range(1, 20)),
]


@pytest.fixture
def sheet_page(open_page, tmp_path):
    rows = [
        [Cell(f"{at}.comp", link="diff.html"), Cell("HURT" if at < 2 else "changed"), Cell(change)]
        for at, change in enumerate(CHANGES)
    ]
    table = Table("Programs", [Column("Program"), Column(""), Column("Instructions")], rows)
    notes = ["`isatool inspect <x>` names the lines of a`b`c.comp."]
    Path(tmp_path, "diff.html").write_text("A diff")
    Path(tmp_path, "sheet.html").write_text(paint_sheet_html(Sheet("Corpus", "", [], [table], [], notes)))
    return open_page(tmp_path / "sheet.html")


def changes_shown(page):
    return page.locator("tbody tr:visible td:last-child").all_inner_texts()


def test_a_change_sorts_by_its_size_and_back_keeps_the_order_and_the_filter(sheet_page):
    sheet_page.get_by_role("button", name="Instructions").click()
    shown = changes_shown(sheet_page)
    assert (shown[:3], shown[-1]) == (["1,200 -> 600", "9 -> 9", "46 -> 53"], "78 -> 269")
    sheet_page.locator("input").press_sequentially(" hurt ")
    assert changes_shown(sheet_page) == ["46 -> 53", "78 -> 269"]
    sheet_page.get_by_role("link", name="0.comp").click()
    sheet_page.wait_for_url("**/diff.html")
    sheet_page.go_back()
    expect(sheet_page.locator("input")).to_have_value(" hurt ")
    assert changes_shown(sheet_page) == ["46 -> 53", "78 -> 269"]


def test_a_filter_with_no_match_says_so(sheet_page):
    sheet_page.locator("input").fill("comphurt")
    assert changes_shown(sheet_page) == []
    expect(sheet_page.locator("output")).not_to_be_empty()


def test_a_command_in_backticks_is_code_and_a_name_with_backticks_stays(sheet_page):
    expect(sheet_page.locator(".note code")).to_have_text(["isatool inspect <x>"])
    expect(sheet_page.locator(".note")).to_contain_text("a`b`c.comp")


def test_the_page_of_a_log_has_no_backtick_and_shows_a_findings_evidence(open_page, tmp_path):
    log = """Platform: Some OpenCL
  Device: Some GPU
    Transfer bandwidth (GBPS)
      enqueueWriteBuffer         : 12.10
      enqueueReadBuffer          : 1.20
"""
    run = isatool.read_probe_log(log)
    assert any("`" in finding.advice for finding in run.findings)
    (tmp_path / "probe.html").write_text(paint_sheet_html(sheet_of_probe(run)))
    page = open_page(tmp_path / "probe.html")
    assert "`" not in page.locator("main").inner_text()
    page.get_by_text("Evidence").click()
    expect(page.locator(".findings td.numeric:visible")).to_have_text(["12.1", "1.20"])


def test_a_digest_and_its_folded_table_are_filtered_apart(open_page, tmp_path):
    rows = [[Cell(f"test {size}"), Cell(str(size), value=size)] for size in range(1, 31)]
    chart = Chart("Sweep", "GB/s", "size", {size: str(size) for size in (1, 2, 3)}, rows[:3])
    table = Table(
        "Tests", [Column("Test"), Column("GPU", numeric=True)], rows, digest=Digest(rows[3:], [chart])
    )
    (tmp_path / "sheet.html").write_text(paint_sheet_html(Sheet("Probe", "", [], [table], [])))
    page = open_page(tmp_path / "sheet.html")
    expect(page.locator("circle")).to_have_count(3)
    page.locator("summary").click()
    page.locator("details input").fill("30")
    expect(page.locator("details tbody tr:visible")).to_have_count(1)
    expect(page.locator("section > .sortable tbody tr:visible")).to_have_count(27)
