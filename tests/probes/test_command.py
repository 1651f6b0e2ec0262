"""`isatool probe` on the real CPU drivers, and `report` on what it saves."""

import json
from pathlib import Path

import pytest

import isatool
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.engine.run.bench import open_bench
from isatool.report.html.sheet import paint_sheet_html
from isatool.report.markdown.sheet import paint_sheet_markdown
from isatool.report.view.sheets.probe import sheet_of_probe
from isatool.results.saved_run import load_any_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("probe") / "run"
    return isatool.probe(device="cpu", apis=["opencl", "vulkan"], max_seconds=0.002, out=out)


def test_every_test_gives_a_checked_value_or_a_reason(run):
    for each in run.measurements:
        if each.status == "ok":
            assert (each.value > 0, each.verified) == (True, True)
        else:
            assert (each.status, each.value, bool(each.reason)) == ("unsupported", None, True)
    for device in run.devices:
        ran = {each.probe for each in run.measurements if (each.device, each.status) == (device.label, "ok")}
        assert ran == {"transfer", "memory", "compute", "latency"}
    assert [(device.api, device.kind) for device in run.devices] == [("opencl", "cpu"), ("vulkan", "cpu")]
    assert run.findings == []
    assert any("CPU" in note for note in run.notes)


def test_a_saved_run_is_reported_in_every_form(run, cli, tmp_path):
    saved = json.loads(cli("report", run.folder, "--json", "--html", "page.html").stdout)
    assert saved["schema"] == 1
    assert {"device", "test", "value", "unit", "counts", "status"} <= saved["measurements"][0].keys()
    page = (tmp_path / "page.html").read_text()
    assert page == Path(run.folder, "report.html").read_text()
    assert page.count("<polyline") >= 12
    text = cli("report", run.folder).stdout
    assert all(words in text for words in ("GB/s payload", "GB/s traffic", "CPU"))
    assert "isatool compare probe_mad" in cli("report", run.folder, "--full").stdout
    assert "| OpenCL (measured) | Vulkan (measured) |" in cli("report", run.folder, "--markdown").stdout


@pytest.mark.parametrize(
    "test",
    [
        "mad int32 x*x+c x4",
        "mad fp64 x*x+c x4",
        "stream write x4 8 MiB",
        "stream triad x4 8 MiB",
        "chase local 4 KiB",
    ],
)
def test_a_kernel_s_compare_command_names_a_case_that_verifies(run, test):
    _, _, name, *options = next(each.compare for each in run.measurements if each.test == test)
    case = load_case(name, BuildOptions(defines=dict(word.split("=") for word in options[1::2])))
    with open_bench(case, device="cpu") as bench:
        assert [check.status for check in bench.verify().checks] == ["agrees"] * 3


def test_a_log_s_text_stays_text(run):
    hostile = load_any_run(run.folder)
    hostile.measurements[0].test = hostile.notes[0] = "<script>alert(1)</script>"
    view = sheet_of_probe(hostile)
    assert "<script>" not in paint_sheet_html(view) + paint_sheet_markdown(view)


def test_only_picks_tests_by_their_words(cli, tmp_path):
    done = cli("probe", "--json", "--device", "cpu", "--api", "OpenCL", "--only", "Pinned round-trip")
    assert [each["test"] for each in json.loads(done.stdout)["measurements"]] == [
        "round-trip to-host pinned 4 B"
    ]
    assert len(list(tmp_path.glob("reports/probe-*/run.json"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["transfers"], "transfer, memory"),
        (["--api", "cuda"], "opencl, vulkan, level-zero, xrt."),
        (["--device", "no such thing"], "no such device"),
        (["--timeout", "nan"], "--timeout must be above 0"),
        (["--max-time", "0"], "must be above 0"),
        (["latency", "--api", "vulkan", "--only", "nothing"], "'nothing'"),
    ],
)
def test_bad_input_names_the_fix_and_saves_nothing(cli, tmp_path, arguments, message):
    done = cli("probe", *arguments)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr
