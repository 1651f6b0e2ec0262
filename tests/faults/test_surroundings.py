"""Full and read-only disks, closed pipes, odd paths and locales, and two runs at once."""

import json
import os
import re
import subprocess
import sys

import pytest

import isatool
from isatool.base.errors import CompileError
from isatool.toolchain.cache import cache_root
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

pytestmark = pytest.mark.slow


QUICK = isatool.Plan(max_seconds=0.01)
SMALL_DISK = "mkdir disk && mount -t tmpfs -o size=%s none disk"


def test_a_run_that_does_not_fit_on_the_disk_leaves_nothing(in_namespace, matmul_run):
    done = in_namespace(
        f"{SMALL_DISK % '64k'}; isatool compare matmul --no-run --out disk; echo $?; ls -A disk"
    )
    assert done.stdout == "3\n"
    assert re.search("No space left.*--out", done.stderr)


def test_a_report_that_does_not_fit_leaves_the_old_one(in_namespace, matmul_run):
    report = f"isatool report '{matmul_run.folder}' --html disk/page.html"
    done = in_namespace(
        f"{SMALL_DISK % '64k'}; echo old > disk/page.html; {report}; echo $?; cat disk/page.html"
    )
    assert done.stdout == "3\nold\n"
    assert "disk/page.html: No space left" in done.stderr


def test_a_job_that_fills_its_disk_gives_no_result(in_namespace, tmp_path):
    (tmp_path / "job.py").write_text(
        "import os\n"
        "from isatool.toolchain.environment import Environment\n"
        "from isatool.worker.process import Worker\n"
        "print(Worker(Environment(), 'A compiler').call(os.system, 'cat /dev/zero > listing'))"
    )
    done = in_namespace(f'{SMALL_DISK % "9m"}; TMPDIR=disk "$0" job.py; ls -A disk')
    assert done.stdout == ""
    assert re.search("EnvironmentFailure: .*8 MiB.*TMPDIR", done.stderr)


def test_a_read_only_cache_home_and_working_directory(in_namespace, matmul_run, write_case, monkeypatch):
    case = write_case()
    monkeypatch.setenv("ISATOOL_CACHE", str(cache_root()))
    done = in_namespace(
        'mkdir home; for each in "$PWD/home" "$ISATOOL_CACHE"; do mount --bind -o ro "$each" "$each"; done; '
        f"cd home; export HOME=$PWD; isatool time '{case}' --device cpu --max-time 0.01 >&2; echo $?; "
        "isatool compare matmul --no-run; echo $?; isatool compare matmul --no-run --out ../run >&2; echo $?"
    )
    assert done.stdout.split() == ["0", "2", "0"]
    assert re.search("reports: Read-only.*--out", done.stderr)


@pytest.mark.parametrize("options", [[], ["--json"], ["--markdown"]])
def test_a_closed_pipe_is_silent_and_is_not_a_failed_check(matmul_run, options):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "isatool", "report", matmul_run.folder, *options]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_that_is_not_utf_8_gets_what_it_can_show(cli, write_case, tmp_path):
    case = write_case().rename(tmp_path / "größe.toml")
    done = cli(
        "time", case, "--device", "cpu", "--max-time", 0.01, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stdout[:5]) == (0, "gr??e")


def test_opencl_includes_in_folders_with_spaces(write_case, tmp_path):
    folder = tmp_path / "my kernels"
    case = write_case("y[0] = A * B;", '#include "a.h"\n#include "b.h"', 'include_dirs = ["my h"]', folder)
    (folder / "my h").mkdir()
    (folder / "a.h").write_text("#define A 1\n")
    (folder / "my h/b.h").write_text("#define B 1\n")
    assert isatool.time(case, device="cpu", plan=QUICK).verified
    (folder / "my h/b.h").write_text("\n#error wrong\n")
    with pytest.raises(CompileError, match=f"{folder}/my h/b.h:2"):
        isatool.time(case, device="cpu", plan=QUICK)


def test_what_a_driver_leaves_in_the_temporary_folder_goes_with_its_worker():
    with Worker(Environment(), "A driver") as worker:
        assert worker.call(os.getenv, "TMPDIR") == str(worker.folder)
    assert not worker.folder.exists()


def test_two_runs_at_once_into_one_folder_are_both_whole(start, tmp_path):
    runs = [
        start("-m", "isatool", "compare", "matmul", "--no-run", "--out", "out", "--json") for _ in range(2)
    ]
    folders = {json.loads(run.communicate()[0])["folder"] for run in runs}
    alone = isatool.compare("matmul", run=False, out=tmp_path / "alone")
    assert [isatool.load_run(tmp_path / folder).right for folder in folders] == [alone.right] * 2


def test_a_kernel_runs_on_the_cpu_when_temporary_files_cannot_be_executed(write_case, in_namespace):
    write_case()
    mount = "mkdir t && mount -t tmpfs -o noexec none t && export TMPDIR=$PWD/t"
    done = in_namespace(f"{mount} && isatool time k.toml --device cpu --max-time 0.01")
    assert done.returncode == 0, done.stderr
