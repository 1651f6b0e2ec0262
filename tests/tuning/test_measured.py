"""`tune` on a device. PoCL and lavapipe run and time every variant."""

from pathlib import Path

import numpy as np
import pytest

import isatool
from isatool.base.interruption import Interrupted
from isatool.case.contents import initial_contents
from isatool.case.load import load_case
from isatool.cli.app import app
from isatool.tuning.device import session
from isatool.tuning.search import Search

pytestmark = pytest.mark.slow

PLAN = isatool.Plan(max_seconds=1)


def tuned(case, device="cpu", **options):
    return isatool.tune(case, device=device, jobs=1, budget=600, plan=PLAN, **options)


def statuses(result):
    return {each.label: each.status for each in result.edits}


@pytest.mark.parametrize(("source", "check"), [("k.cl", 'expect = "2 * x + 1"'), ("k.comp", "output = true")])
def test_only_a_right_variant_wins_and_its_case_reproduces_it(write_case, edits, source, check):
    edits("broken", "QUICK", "BROKEN", slot="only")
    edits("wrong", "QUICK", "WRONG", slot="only")
    edits("quick", "QUICK", slot="only")
    result = tuned(write_case(source, check=check))
    assert statuses(result) == {"broken": "failed", "wrong": "wrong", "quick": "applied"}
    assert "y[77]" in result.edits[1].reason
    assert (result.verified, result.checked_on) == (True, ["the case", "fresh inputs"])
    assert (result.origin, result.proven, result.ratio_range[1] < 0.9) == ("measured", False, True)
    assert load_case(result.case).right.options.defines == {"QUICK": "1"}
    assert isatool.time(result.pair, device="cpu", plan=isatool.Plan(max_seconds=0.01)).verified
    assert "A CPU" in isatool.render_report(result.folder, "markdown")


def test_a_winner_that_is_right_only_on_the_searched_inputs_is_rejected(write_case, edits):
    case = write_case()
    first = float(initial_contents(load_case(case).right)["x"][0])
    edits("fitted", "QUICK", values={"FITTED": f"({first:.9f})"})
    result = tuned(case)
    assert (statuses(result), result.ratio, result.case) == ({"fitted": "wrong"}, 1, None)
    assert "fresh inputs" in result.edits[0].reason


def test_a_second_recorded_launch_checks_the_winner(write_case, edits, tmp_path):
    """The first launch's data is all that the edit is right for, and being integers it cannot be varied."""
    write_case()
    (tmp_path / "k.comp").write_text((tmp_path / "k.comp").read_text().replace("float x[]", "int x[]"))
    for name, start in (("one", 5), ("two", 6)):
        x = np.arange(start, start + 8192, dtype=np.int32) % 7
        np.save(f"{name}.npy", x)
        text = Path("k.toml").read_text().replace("format = 1", 'format = 2\nrecording = { program = "app" }')
        text = text.replace('x = { type = "float32",', f'x = {{ type = "int32", fill = "{name}.npy",')
        Path(f"{name}.toml").write_text(text)
    edits("fitted", "QUICK", values={"FITTED": 5})
    result = tuned("one.toml")
    assert statuses(result) == {"fitted": "wrong"}
    assert "the recorded launch two" in result.edits[0].reason


def test_an_assumption_is_offered_until_it_is_granted_and_refused_if_contradicted(write_case, edits):
    edits("assumed", "QUICK", id="restrict", assumes="x and y never overlap", slot="only")
    edits("false", "QUICK", "OTHER", id="restrict", assumes="passes is 1", contradicted="It is 3000.")
    result = tuned(write_case())
    assert (statuses(result), result.case) == ({"assumed": "offered", "false": "refused"}, None)
    assert result.edits[0].ratio < 0.9
    granted = tuned("k.toml", assume="restrict")
    assert statuses(granted) == {"assumed": "applied", "false": "refused"}
    assert "x and y never overlap" in Path(granted.folder, "changes.txt").read_text()


def test_the_search_goes_on_after_a_crash_and_ends_at_a_hang(write_case, edits, own_workers, monkeypatch):
    monkeypatch.setattr(session, "_HANG_OVER_ORIGINAL", 1)
    monkeypatch.setattr(session, "_BUILT_AHEAD", 0)
    edits("crash", values={"STRAY": 31}, slot="only")
    edits("quick", "QUICK", slot="only")
    edits("hang", "ENDLESS", slot="only")
    edits("never", "OTHER", slot="only")
    result = tuned(write_case("k.cl"))
    assert statuses(result) == {"crash": "failed", "quick": "applied", "hang": "failed", "never": "untried"}
    assert ("crashed" in result.edits[0].reason, "did not finish" in result.edits[2].reason) == (True, True)
    assert (result.stopped_by, result.verified, result.seconds is not None) == ("hang", True, True)


def test_an_interrupt_saves_the_best_so_far_as_unproven(write_case, edits, monkeypatch):
    def interrupt(_search, may_try=True):
        if may_try:
            raise KeyboardInterrupt

    monkeypatch.setattr(Search, "prune", interrupt)
    edits("quick", "QUICK")
    with pytest.raises(Interrupted) as raised:
        tuned(write_case())
    result = raised.value.result
    assert (statuses(result), result.stopped_by) == ({"quick": "applied"}, "interrupt")
    assert (result.verified, result.ratio_range, Path(result.case).exists()) == (None, None, True)


def test_a_gpu_meets_no_variant_that_emulation_faults(write_case, edits, gpu):
    edits("same", "UNUSED")
    edits("stray", values={"STRAY": 20}, needs_emulation=True)
    edits("quick", "QUICK", needs_emulation=True)
    result = tuned(write_case(), device=None)
    assert statuses(result) == {"same": "same-code", "stray": "unsafe", "quick": "applied"}
    assert "In emulation" in result.edits[1].reason
    assert result.proven


def test_a_wrong_original_is_not_tuned(write_case, edits):
    with pytest.raises(isatool.CheckFailed, match="Nothing is tuned"):
        tuned(write_case(check='expect = "3 * x"'))


@pytest.fixture
def gap(write_case, gpu):
    """Only the right side has the loop, and a division in it."""
    case = write_case(other='left = { source = "k.comp", defines = { QUICK = 1 } }')
    source = case.with_suffix(".comp")
    source.write_text(source.read_text().replace("(h >> 3)", "(h / uint(passes + pass))"))
    return case


def test_an_experiment_replaces_the_estimated_share_and_goes_into_the_bug(gap, edits):
    edits("drop the loop", "QUICK", remedies=("integer-division",))
    run = isatool.compare(gap, experiments=True, plan=PLAN)
    first = run.findings[0]
    assert (first.id, first.side, first.experiment.origin) == ("integer-division", "right", "measured")
    assert 0.8 < first.experiment.gap_closed < 1.2
    report = isatool.render_report(run, "markdown")
    assert "measured: this edit " in report
    assert "Make that edit" in report
    assert "drop the loop" in isatool.bug(run, quick=True).text


def test_an_interrupt_in_the_experiments_keeps_the_comparison(gap, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("isatool.workflows.compare.experiments.open_lab", interrupt)
    with pytest.raises(KeyboardInterrupt):
        isatool.compare(gap, experiments=True, plan=PLAN, out="run")
    assert "integer-division" in isatool.render_report("run", "markdown")


def test_a_gap_gets_the_hint_but_a_saved_run_gets_neither_it_nor_experiments(gap, capsys, monkeypatch):
    arguments = ["compare", "k.toml", "--out", "run", "--max-time=1"]
    monkeypatch.setattr("sys.argv", ["isatool", *arguments])
    app(arguments, standalone_mode=False)
    assert "isatool compare k.toml --max-time=1 --experiments" in capsys.readouterr().err
    for call in (lambda: isatool.compare("run", device="gpu", experiments=True), lambda: isatool.tune("run")):
        with pytest.raises(isatool.InputError, match="someone else's"):
            call()
