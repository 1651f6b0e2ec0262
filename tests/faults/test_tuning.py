"""`tune` meets a kernel that never ends, SIGKILL, a full disk, and another `tune`."""

import json

import pytest

import isatool

pytestmark = pytest.mark.slow

ENDLESS = "y[0] = 1; while (y[0]) y[0] += y[0] / 2.5f > 9 ? 0 : 1;"
SOURCE = """kernel void k(global float *y) {
  float v = y[get_global_id(0)];
  for (int pass = 0; pass < 64; pass++) v = sin(v) / (v + 3.0f);
  y[get_global_id(0)] = v;
}
"""
TUNE = ["tune", "k.cl", "--target", "tgl", "--assume", "fast-math", "--budget", "600"]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)


def test_an_endless_kernel_is_not_called_as_fast_as_it_can_be(write_case, tmp_path):
    result = isatool.tune(write_case(ENDLESS), target="tgl", budget=1e-9, out=tmp_path / "out")
    report = isatool.render_report(result.folder, "markdown")
    assert "no edit was tried" in report
    assert "The original was not emulated" in report


@pytest.mark.usefixtures("source")
def test_no_worker_outlives_a_search_that_is_killed(start, processes, until):
    command = start("-m", "isatool", *TUNE)
    until(lambda: len(processes()) > 2)
    command.kill()
    assert until(lambda: not processes())


@pytest.mark.usefixtures("source")
def test_a_winner_that_does_not_fit_on_the_disk_is_printed(in_namespace):
    done = in_namespace(
        f"mkdir disk && mount -t tmpfs -o size=8k none disk; isatool {' '.join(TUNE)} --out disk; "
        "echo $?; ls -A disk"
    )
    assert done.stdout == "3\n"
    assert "fast-relaxed-math" in done.stderr.partition("No space left")[2]


@pytest.mark.usefixtures("source")
def test_two_searches_at_once_into_one_folder_are_both_whole(start, tmp_path):
    commands = [start("-m", "isatool", *TUNE, "--out", "out", "--json") for _ in range(2)]
    folders = {json.loads(each.communicate(timeout=300)[0])["folder"] for each in commands}
    with pytest.raises(isatool.InputError, match=r"compare` on .*k-before-after\.toml"):
        isatool.bug(tmp_path / min(folders))
    assert ["Candidate" in isatool.render_report(tmp_path / each, "markdown") for each in folders] == [
        True
    ] * 2
