import csv
import io
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from rich.console import Console

import isatool
from isatool.report.terminal.sheet import paint_sheet
from isatool.report.view.sheets.corpus import sheet_of_corpus

pytestmark = pytest.mark.slow


NAMES = ["=1+1.comp", "<img src=x onerror=alert(1)> #%.comp", "[bold]\x1b[2J.comp"]


@pytest.fixture
def result(product, shader):
    product(f"k/{NAMES[1]}")
    for number, name in enumerate([NAMES[0], NAMES[2], *(f"{n}.comp" for n in range(20))]):
        shader(f"k/{name}", f"x[i] *= {number}.5;")
    shader("k/@bad.comp", "nonsense;")
    return isatool.corpus("k", left="mesa-22.3", right="mesa-25.0", diffs=1)


def test_the_rows_in_which_memory_may_bind_are_named_and_marked(result):
    bound = result.rows[0]
    for row in result.rows:
        row.left.estimated.memory_may_bind = row.right.estimated.memory_may_bind = row is bound
    sheet = sheet_of_corpus(result)
    table = next(each for each in sheet.sections if each.title.startswith("Programs that changed"))
    at = [column.title for column in table.columns].index("Memory-bound")
    assert [row[0].text for row in table.rows if row[at].text] == [bound.name]
    assert sum(bound.name in note for note in sheet.notes) == 1


def test_every_painter_shows_the_same_rows_and_keeps_names_as_text(result):
    with Path(result.folder, "rows.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(result.rows)
    assert float(rows[0]["cost_ratio.low"]) == result.rows[0].cost_ratio[0]
    assert rows[0]["right.reported.scheduler"] == "lifo"
    assert rows[-1]["left.counted.instructions"] == ""
    assert {"'=1+1.comp", "'@bad.comp"} <= {row["source"] for row in rows}
    assert not any(cell.startswith(("=", "@", "+")) for row in rows for cell in row.values())

    for width, full in ((80, False), (200, True)):
        console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system=None)
        paint_sheet(sheet_of_corpus(result), console, full)
        text = console.file.getvalue()
        assert max(map(len, text.split("\n"))) <= width
        assert ("--full shows them" in text) != full
    assert "[bold]" in text
    assert "\x1b" not in text
    log = Console(file=io.StringIO(), width=40)
    paint_sheet(sheet_of_corpus(result), log)
    assert any(NAMES[1] in line and "HURT" in line for line in log.file.getvalue().split("\n"))

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        events = []
        for event in ("request", "pageerror", "dialog", "console"):
            page.on(event, lambda each: events.append(each))
        page.goto(Path(result.folder, "report.html").absolute().as_uri())
        assert len(events) == 1
        programs = page.locator("section", has_text="Programs that changed")
        programs.get_by_role("button", name="Program").click()
        assert programs.locator("tbody td:first-child").all_inner_texts()[-2:] == ["18.comp", "19.comp"]
        programs.locator("input").fill("onerror")
        assert programs.locator("tbody tr:visible").count() == 1
        programs.get_by_role("link", name=NAMES[1]).click()
        assert "lifo" in page.locator("#summary").inner_text()
        left, right = page.locator(".heads .side").all_inner_texts()
        assert ("mesa-22.3" in left, "mesa-25.0" in right) == (True, True)
