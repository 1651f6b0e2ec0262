"""What reports show of emulation."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from playwright.sync_api import expect
from rich.console import Console

from isatool.analysis.analyse import analyse
from isatool.analysis.diff import diff_programs
from isatool.isa.files import ListingFile
from isatool.report.html.page import paint_html
from isatool.report.prose.diff import worded_diff
from isatool.report.prose.emulation import short_count, traffic_note
from isatool.report.terminal import code
from isatool.report.terminal.story import paint_stories
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.listings import view_of_diff
from isatool.results.emulation import Coverage, Emulated, LineFault
from isatool.results.profile import Traffic
from tests.analysis.diff.kernels import counted_loop, results, staging, steps
from tests.analysis.snippets import LANE_IDS, analysed, branch, emulation, index_of

STATIC = analysed(*counted_loop(*branch(LANE_IDS, steps(4)), *staging()), *results())
ARM = range(index_of(STATIC, "(+f0.0) if") + 1, index_of(STATIC, "endif"))
LOAD = index_of(STATIC, staging()[0])
LINES = STATIC.result.lines
STOPPED = Emulated(verified=None, reason="It stopped at line 9. The opcode is unknown.", line=9)


def verified():
    made = emulation(STATIC, [410], never=ARM, threads=10)
    made.checked = Coverage(parameters={"N": 64}, workgroups=4, launched_workgroups=4)
    made.launched_workgroups = 4096
    made.traffic = [
        Traffic(instruction=LOAD, space="global", requests=4100, lines=16 * 4100, fewest_lines=4100),
        Traffic(instruction=LOAD + 1, space="local", requests=4100, passes=4100, fewest_passes=4100),
    ]
    return made


def view_with(left, right):
    sides = (analyse(STATIC.program, STATIC.launch, emulated=each) for each in (left, right))
    located = ListingFile("kernel.asm", "", [STATIC.program]), STATIC.program
    return view_of_diff(worded_diff(diff_programs(*sides, same_job=True)), located, located)


def about_emulation(view):
    return [each for each in view.statements if "mulat" in each.text or each.origin == "emulated"]


@given(st.integers(0, 10**17))
def test_a_short_count_fits_its_column_and_is_close(count):
    text = short_count(count)
    scale = 1000 ** ("kMGTP".find(text[-1]) + 1)
    assert len(text) <= 4
    assert float(text.rstrip("kMGTP")) * scale == pytest.approx(count, rel=0.06)


def test_a_rare_conflict_does_not_read_as_none():
    rare = Traffic(instruction=0, space="local", requests=1000, passes=1002, fewest_passes=1000)
    assert float(traffic_note([rare]).split()[0]) == 0.002


def test_sides_that_fared_alike_share_one_line():
    (both,) = about_emulation(view_with(verified(), replace(verified(), workgroups=77)))
    assert (both.origin, both.tone) == ("emulated", "good")
    assert "N=64" in both.text
    assert "10 of 4,096 and 77 of 4,096" in both.text
    _, right = about_emulation(view_with(verified(), STOPPED))
    assert right.origin is None
    assert STOPPED.reason in right.text
    assert not about_emulation(view_with(None, None))


def test_a_suspicion_is_no_failure_and_faults_are_grouped_by_kind():
    faults = [
        LineFault(kind="out-of-bounds", line=at, message=f"Line {at} reads outside x.") for at in (7, 8)
    ]
    faults.append(LineFault(kind="local-race", line=9, message="Line 9 races."))
    suspected = Emulated(verified=False, reason="y differs.", faults=faults)
    suspicion, bounds, race = about_emulation(view_with(None, suspected))
    assert [each.tone for each in (suspicion, bounds, race)] == ["plain", "bad", "plain"]
    assert faults[0].message in bounds.brief
    assert faults[1].message in bounds.text
    assert faults[1].message not in bounds.brief


def test_only_emulated_figures_that_differ_are_on_the_first_screen():
    scattered = verified()
    scattered.executions[LOAD] += 1
    scattered.traffic[0].lines *= 2
    figures = [each for each in view_with(verified(), scattered).figures if each.origin == "emulated"]
    assert len(figures) == 5
    assert [each.key for each in figures].count(True) == 1


def test_an_excerpt_passes_over_code_that_never_ran():
    rows = excerpt(view_with(verified(), verified()).sides[0].focus, 7)
    shown = [each for each in rows if not isinstance(each, Fold)]
    assert LINES[LOAD] in [each.instruction.line for each in shown]
    assert not any(each.never_ran for each in shown)


def test_an_excerpt_leads_with_a_store_that_has_bank_conflicts():
    conflicting = verified()
    conflicting.traffic = [replace(conflicting.traffic[1], passes=8200)]
    rows = excerpt(view_with(conflicting, conflicting).sides[0].focus, 3)
    assert [each.instruction.line for each in rows if not isinstance(each, Fold)] == [LINES[LOAD + 1]]


def test_the_terminal_has_the_counts_and_dims_what_never_ran():
    view = view_with(verified(), verified())
    rows = code.aligned(view, 100)[0]
    assert rows[LOAD].plain.split()[:3] == [str(LINES[LOAD]), "4.1k", "16"]
    assert "16 lines" in rows[LOAD].plain
    dimmed = [index for index, row in enumerate(rows) if {span.style for span in row.spans} == {"dim"}]
    assert dimmed == list(ARM)
    console = Console(file=io.StringIO(), width=80)
    paint_stories([view], console, full=True)
    assert max(map(len, console.file.getvalue().splitlines())) <= 80


@pytest.mark.slow
def test_the_page_has_the_counts_and_dims_what_never_ran(open_page, tmp_path):
    (file := tmp_path / "report.html").write_text(paint_html(view_with(verified(), STOPPED)))
    page = open_page(file, f"#L{LINES[LOAD]}")
    left, right = (
        page.locator(f'.cell[data-side="{s}"][data-line="{LINES[LOAD]}"]') for s in ("left", "right")
    )
    expect(left.locator(".executions")).to_have_text("4.1k")
    expect(left.locator(".lanes")).to_have_text("16")
    expect(left.locator(".traffic.wasteful")).to_contain_text("16")
    expect(right.locator(".executions")).to_have_text("")
    expect(page.locator("#status")).to_contain_text("4,100")
    expect(page.locator(".block.never-ran")).to_have_count(1)
    expect(page.locator(".cell.never-ran")).to_have_count(len(ARM))
