import json
import zipfile

import pytest

import isatool
from isatool.base.run_folder import seal
from isatool.results.comparison import Host
from isatool.results.encoding import to_json
from tests.probes.logs.printed import clpeak, row

INTEL = "Intel(R) Made-up Graphics"


def saved(tmp_path, text):
    (tmp_path / "log.txt").write_text(text)
    return isatool.read_probe_log(tmp_path / "log.txt", out=tmp_path / "run")


def test_standard_input_to_json(cli, tmp_path):
    done = cli("probe", "read", "-", "--json", input=clpeak(read=2))
    result = json.loads(done.stdout)
    assert (done.returncode, result["schema"], result["log"]) == (0, 1, "standard input")
    assert [(each["id"], each["lines"]) for each in result["findings"]] == [("slow-readback", [14, 15])]
    assert list(tmp_path.iterdir()) == []


def test_the_terminal_cites_lines_and_keeps_a_logs_text_as_text(cli):
    shown = cli("probe", "read", "-", input=clpeak(read=2, name="[bold]GPU\x1b]0;x\x07")).stdout
    assert "[bold]GPU" in shown
    assert "\x1b" not in shown
    assert "15 enqueueReadBuffer 2.00 GB/s payload" in " ".join(shown.split())


def test_a_long_log_shows_its_peaks_until_asked_for_all(cli):
    text = "".join(row(f"StreamMemory(type=Read size={size}MB)", 1000 - size) for size in range(1, 514, 32))
    brief, full = (cli("probe", "read", "-", *more, input=text).stdout for more in ([], ["--full"]))
    assert (brief.count("StreamMemory"), full.count("StreamMemory")) == (1, 17)
    assert "size=1MB" not in brief


def test_a_saved_run_against_a_log(cli, tmp_path):
    saved(tmp_path, clpeak(read=2))
    shown = " ".join(cli("probe", "read", "run", "-", input=clpeak()).stdout.split())
    assert "2.00 11.8 5.88x better" in shown
    assert "slow-readback" in shown


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-"], "Expected the output of clpeak"),
        (["-", "-"], "Only one"),
        (["none"], "Cannot read"),
        (["."], "not a run"),
    ],
)
def test_bad_input_is_exit_2(cli, arguments, words):
    done = cli("probe", "read", *arguments, input="Hello\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_bug_on_a_log(tmp_path):
    run = saved(
        tmp_path, "alice@secret:~$ clpeak\n" + clpeak(read=2, name=INTEL) + clpeak(read=1, name="Other")
    )
    bug = isatool.bug(run.folder)
    assert (bug.title, bug.claim) == (f"Slow readback on {INTEL}", "slower")
    assert "intel/compute-runtime" in bug.tracker
    assert "| enqueueWriteBuffer | 12.2 GB/s payload | 15 |" in bug.text
    assert bug.text.count("| enqueueReadBuffer |") == 1
    with zipfile.ZipFile(bug.archive) as archive:
        everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert str(tmp_path) not in everything
    assert "alice" not in everything
    assert isatool.read_probe_log(bug.archive).measurements == run.measurements


def test_bug_on_a_measured_run_drops_what_identifies_the_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("USER", "zebedee")
    run = saved(tmp_path, clpeak(read=2))
    run.log, run.command = None, ["isatool", "probe", "--device", "0000:3b:00.0"]
    run.host = Host(system="Linux", kernel="6.1-zebedee", architecture="x86_64", python="3", isatool="1")
    (tmp_path / "run" / "run.json").write_bytes(to_json(run))
    seal(tmp_path / "run")
    bug = isatool.bug(run.folder)
    with zipfile.ZipFile(bug.archive) as archive:
        everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert "zebedee" not in everything
    assert "3b:00.0" not in everything
    assert "isatool probe transfer --device 'Acme GPU' --api opencl" in bug.text
    assert bug.tracker is None


@pytest.mark.parametrize(
    "text", [clpeak(name=INTEL), clpeak(name=INTEL).replace("8.50", "inf")], ids=range(2)
)
def test_bug_claims_nothing_without_a_drivers_fault(tmp_path, text):
    bug = isatool.bug(saved(tmp_path, text).folder)
    assert (bug.claim, bug.tracker) == ("none", None)


def test_the_calls_take_a_logs_text_and_each_others_results():
    before = isatool.read_probe_log(clpeak(read=2))
    assert [each.state for each in isatool.compare_probe_logs(before, clpeak()).changes] == ["gone"]
