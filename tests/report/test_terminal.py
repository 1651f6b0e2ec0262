import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.report.view.excerpt import Fold, excerpt
from isatool.workflows.report import open_run


def screen(cli, *arguments, columns=80, **variables):
    done = cli("report", *arguments, env={**os.environ, "COLUMNS": str(columns), **variables})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("columns", "rows"), [(80, 50), (160, 44)])
def test_the_story_fits_one_screen_and_needs_no_colour(cli, matmul_run, columns, rows):
    text = screen(cli, matmul_run.folder, columns=columns)
    lines = text.splitlines()
    assert len(lines) <= rows
    assert max(map(len, lines)) <= columns
    assert "\x1b" not in text
    for wanted in ("lifo (passed over", "fallback-scheduler", "used at once", "estimated", "reported", "<0>"):
        assert wanted in text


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
        numbers = (re.match(r" ?[ rmc+-][ >] *(\d+) [a-z(]", half[side]) for half in halves)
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
