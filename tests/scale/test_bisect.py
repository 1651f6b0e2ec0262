import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import isatool
from isatool import Limits
from isatool.engine.run.side_run import RunSetup
from isatool.toolchain.resolve import resolve
from isatool.workflows.bisect.search import ALL_TRIED_UP_TO, search

pytestmark = pytest.mark.slow


LIFO = Limits(schedulers=("lifo",))
PER_LANE = Limits(findings=("per-lane-uniform-load",))


def turns(result):
    return [(turn.direction, turn.first) for turn in result.summary.turns]


def test_the_release_in_which_the_scheduler_fell_to_lifo(cli, product):
    done = cli("bisect", product("rows.comp"), "--scheduler", "lifo", "--json")
    summary = json.loads(done.stdout)["summary"]
    assert (done.returncode, summary["first"], summary["turns"][0]["direction"]) == (0, "mesa-25.0", "comes")
    assert "lifo" in cli(*summary["command"][1:]).stdout


def test_the_release_in_which_the_matmul_lost_its_per_lane_loads():
    small = isatool.BuildOptions(defines={"N": "128"})
    assert turns(isatool.bisect("matmul", PER_LANE, options=small)) == [("goes", "mesa-25.0")]
    assert not Path("reports").exists()


def test_a_threshold_that_trips_only_in_the_middle(product):
    names = ["mesa-22.3", "mesa-25.0", "mesa-22.3.6"]
    result = isatool.bisect(product("rows.comp"), Limits(most={"cost": "+10%"}), toolchains=names)
    assert turns(result) == [("comes", "mesa-25.0"), ("goes", "mesa-22.3.6")]
    assert result.summary.first == "mesa-25.0"


def test_no_turn_and_an_unsure_turn(product):
    source = product("rows.comp")
    assert (
        isatool.bisect(source, Limits(findings=("spills",)), toolchains="mesa-22.3,mesa-25.0").exit_code == 1
    )
    Path("broken").mkdir()
    with resolve("mesa-22.3", "mesa").library.open("rb") as library:
        Path("broken/libvulkan_intel.so").write_bytes(library.read(64))
    unsure = isatool.bisect(source, LIFO, toolchains="mesa-22.3,./broken,mesa-25.0")
    assert (unsure.exit_code, unsure.summary.first) == (125, None)
    assert [Path(name).parts[-1] for name in unsure.summary.turns[0].undecided] in (
        ["broken"],
        ["libvulkan_intel.so"],
    )


def test_a_failure_can_be_the_condition(shader):
    result = isatool.bisect(shader("k.comp"), fails=True, toolchains="mesa-22.3,mesa-25.0", target="lnl")
    assert turns(result) == [("goes", "mesa-25.0")]


def test_git_bisect_run_finds_the_commit_on_an_own_build(product, write):
    """A commit is built by copying a real Mesa, and its fault is a variable that forbids SIMD8."""
    source, mesa = product("rows.comp").absolute(), resolve("mesa-22.3", "mesa")
    Path("build").mkdir()
    for needed in mesa.environment.library_dirs[0].glob("*.so.*"):
        Path("build", needed.name).symlink_to(needed)
    script = f"""rm -f ../build/libvulkan_intel.so
        grep -q broken state || cp {shlex.quote(str(mesa.library))} ../build/libvulkan_intel.so
        grep -q bad state && export INTEL_DEBUG=no8
        export LD_LIBRARY_PATH={shlex.quote(mesa.environment.applied_to({}).get("LD_LIBRARY_PATH", ""))}
        exec {shlex.quote(sys.executable)} -m isatool bisect {source} --spills --build ../build"""

    def git(*arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.run(command, cwd="mesa", capture_output=True, text=True, check=True).stdout

    for number, state in enumerate(["good", "good", "good", "broken", "good", "bad", "bad"]):
        write("mesa/state", f"{state} {number}")
        for arguments in (["init"], ["add", "state"], ["commit", "-m", f"{state} {number}"]):
            git(*arguments)
    git("bisect", "start", "HEAD", "HEAD~6")
    git("bisect", "run", "sh", "-c", script)
    log = git("bisect", "log")
    assert log.rstrip().endswith("] bad 5")
    assert "# skip" in log


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--finding per-lane-uniform-load --build mesa-22.3", 1),
        ("--finding per-lane-uniform-load --build mesa-22.3 --gone", 0),
        ("--above cost=+5% --build mesa-22.3 --against mesa-25.0", 1),
        ("--above cost=+5% --build mesa-22.3", 128),
        ("--scheduler lifo --build mesa-22.3 --target lnl", 125),
        ("--scheduler fifo --build mesa-22.3", 128),
        ("--scheduler fifo", 2),
    ],
)
def test_a_mistake_never_marks_a_commit(cli, arguments, code):
    done = cli("bisect", "matmul", "--no-run", *arguments.split())
    assert done.returncode == code, done.stderr


@given(st.integers(2, 300), st.data())
def test_the_search_tries_both_neighbours_of_the_turn_and_few_others(length, data):
    turn = data.draw(st.integers(1, length - 1))
    unknown = data.draw(st.sets(st.integers(1, length - 1), max_size=3)) - {turn - 1, turn, length - 1}
    tried = set()

    def ask(index):
        tried.add(index)
        return "unknown" if index in unknown else "yes" if index >= turn else "no"

    search(length, ask)
    assert {turn - 1, turn} <= tried
    assert len(tried) <= max(ALL_TRIED_UP_TO, 2 + length.bit_length() + len(unknown))


@pytest.mark.parametrize(
    ("limit", "drives_it", "answer"), [("1e-9", True, "yes"), ("100", True, "no"), ("100", False, "unknown")]
)
def test_a_time_counts_only_if_the_toolchain_drove_the_gpu(
    slow_case, cpu_as_gpu, monkeypatch, limit, drives_it, answer
):
    if drives_it:
        real = RunSetup.run
        monkeypatch.setattr(RunSetup, "run", lambda *given: replace(real(*given), foreign=False))
    limits, plan = Limits(most={"time": limit}), isatool.Plan(max_seconds=0.2)
    result = isatool.bisect(slow_case, limits, toolchains="mesa-22.3,mesa-25.0", device="cpu", plan=plan)
    assert [row.answer for row in result.rows] == [answer] * 2
    assert result.exit_code == (1 if drives_it else 125)


def test_a_build_that_does_not_load_is_no_failure_of_the_kernel(cli, shader):
    library = resolve("mesa-22.3", "mesa").library
    Path("build").mkdir()
    Path("build", library.name).write_bytes(library.read_bytes().replace(b"libz.so.1\0", b"libq.so.1\0"))
    done = cli("bisect", shader("k.comp"), "--fails", "--build", "./build")
    assert done.returncode == 125, done.stdout
