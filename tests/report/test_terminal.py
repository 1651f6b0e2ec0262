import io
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.console import Console

from isatool.isa.pieces import pieces_of
from isatool.isa.read import read_programs
from isatool.report.prose.phrases import percent
from isatool.report.terminal.story import paint_stories
from isatool.report.view.brevity import LEVELS, shortened
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.run import view_of_run
from isatool.results.diff import Excess
from isatool.workflows.report import open_run


def screen(cli, *arguments, columns=80, **variables):
    done = cli("report", *arguments, env={**os.environ, "COLUMNS": str(columns), **variables})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("columns", "rows"), [(80, 51), (160, 45)])
def test_the_story_fits_one_screen_and_needs_no_colour(cli, matmul_run, columns, rows):
    text = screen(cli, matmul_run.folder, columns=columns)
    lines = text.splitlines()
    assert len(lines) <= rows
    assert max(map(len, lines)) <= columns
    assert "\x1b" not in text
    view = open_run(matmul_run.folder)[1]
    shown = [each for figure in view.figures if figure.key for each in (figure.label, figure.origin)]
    causes = [each.finding.id for each in view.findings if each.explains_gap]
    assert causes
    for wanted in (*shown, *causes, *view.definitions(every=False), "<0>"):
        assert wanted in " ".join(text.split())


def test_cpu_times_stay_off_the_first_screen(cli, matmul_run):
    if matmul_run.timing.device_kind == "gpu":
        pytest.skip("the run was timed on a GPU")
    text = screen(cli, matmul_run.folder)
    assert "CPU" in text
    assert not re.search(r"\d (us|ms)\b", text)


def test_full_shows_every_instruction_once(cli, matmul_run):
    text = screen(cli, matmul_run.folder, "--full", columns=160)
    halves = [line.split(" |", 1) for line in text.splitlines() if " |" in line]
    for side, program in enumerate((matmul_run.left, matmul_run.right)):
        numbers = (
            re.match(r" ?[ rmc+-][ >] *(\d+) +[\d.]+[kMG]? +\d* [a-z(]", half[side]) for half in halves
        )
        assert [int(number[1]) for number in numbers if number] == program.lines


def test_colour_follows_the_terminal_and_no_color(cli, matmul_run):
    assert "\x1b[36m" in screen(cli, matmul_run.folder, FORCE_COLOR="1", TERM="xterm")
    assert "\x1b[36m" not in screen(cli, matmul_run.folder, FORCE_COLOR="1", TERM="xterm", NO_COLOR="1")


def test_users_text_is_shown_and_not_obeyed(cli, hostile_run):
    text = screen(cli, hostile_run, columns=400)
    assert "[bold]@all" in text
    assert "\x1b" not in text


@pytest.fixture(scope="module")
def lines(matmul_run):
    return list(open_run(matmul_run.folder)[1].sides[1].lines.values())


@given(start=st.integers(0, 400), length=st.integers(1, 400), most=st.integers(3, 30))
def test_an_excerpt_keeps_its_limit_and_accounts_for_every_instruction(lines, start, length, most):
    stretch = lines[start : start + length]
    rows = excerpt(stretch, most)
    folded = sum(int(n) for row in rows if isinstance(row, Fold) for n in re.findall(r"\d+", row.text))
    assert len(rows) <= most
    assert folded + sum(not isinstance(row, Fold) for row in rows) == len(stretch)


def painted(view, columns):
    console = Console(width=columns, file=io.StringIO())
    paint_stories([view], console)
    return " ".join(console.file.getvalue().split())


def test_only_what_the_findings_repeat_is_left_out_of_the_summary(matmul_run):
    conclusion = replace(matmul_run.conclusion, excesses=[Excess("messages", "right", 77, 33)])
    view = view_of_run(replace(matmul_run, conclusion=conclusion), Path(matmul_run.folder))
    summary, share = view.statements[0], percent(view.findings[0].share)
    assert summary.brief in painted(view, 80)
    assert ("77" in summary.brief, share in summary.brief, share in summary.text) == (True, False, True)


def test_an_assumption_is_on_the_first_screen_whole(matmul_run):
    guess = "It assumes 100 passes. The loop at 7-9 may be hotter."
    run = replace(matmul_run, gap=replace(matmul_run.gap, assumption=guess))
    assert guess in painted(view_of_run(run, Path(run.folder)), 80)
    estimated = replace(run.left.estimated, hot_loop=replace(run.left.estimated.hot_loop, assumption=guess))
    run = replace(run, gap=None, left=replace(run.left, estimated=estimated))
    text = painted(view_of_run(run, Path(run.folder)), 80)
    assert f"OpenCL: {guess}" in text
    assert text.count("likely hot loop") == 1 + bool(run.right.estimated.hot_loop.assumption)


# A lone wait is not taken for a listing.
FIRST_LINES = {
    "/": "/*0000*/ FADD R4, R4, R5 ;",
    "[a-z]+_": "v_add_f32_e32 v1, v2, v3",
    "": "add (16|M0) r2.0<1>:d r4.0<8;8,1>:d 1:w",
}


@pytest.mark.parametrize(
    ("text", "shortest"),
    [
        ("/*0010*/ ISETP.GE.U32.AND P0, PT, R9, 0x4, PT ;", "ISETP.GE.U32.AND P0, PT, R9, 0x4, PT"),
        ("/*0010*/ @!P1 IADD3 R1, P0, R4.reuse, R5, RZ ;", "@!P1 IADD3 R1, P0, R4, R5, RZ"),
        ("/*0010*/ DEPBAR.LE SB0, 0x1 ;", "DEPBAR.LE SB0, 0x1"),
        ("global_load_dword v1, v[2:3], off offset:16", "global_load_dword v1, v[2:3], off offset:16"),
        ("v_add_f32_dpp v1, v1, v1 row_shr:1", "v_add_f32_dpp v1, v1, v1 row_shr:1"),
        ("s_waitcnt vmcnt(0) lgkmcnt(1)", "s_waitcnt vmcnt(0) lgkmcnt(1)"),
        ("(~f0.1) sel (16|M0) r2.0<1>:d r4.0<8;8,1>:d 0:w", "(~f0.1) sel r2.0 r4.0 0"),
        ("cmp (16|M0) (lt)f0.0 null<1>:d r4.0<8;8,1>:d 9:w", "cmp (lt)f0.0 null r4.0 9"),
        ("send.dc1 (16|M0) null r4 r6 0x80 0x04025E02 {$1}", "send.dc1 null r4 r6"),
        ("send.dc1 (16|M0) r4 r6 null 0x0 0x04205E02 {$1}", "send.dc1 r4 r6"),
        ("sync.nop null {Compacted,$3.dst}", "sync.nop $3.dst"),
    ],
)
def test_the_shortest_spelling_keeps_what_an_instruction_does(text, shortest):
    first = next(each for pattern, each in FIRST_LINES.items() if re.match(pattern, text))
    (program,) = read_programs(f"{first}\n{text}")
    pieces = shortened(pieces_of(program.instructions[1], program.dialect), LEVELS[-1])
    assert "".join(piece.text for piece in pieces).rstrip(" ;") == shortest
