"""The test driver's link carries 1 GB/s, so two hops in turn give 0.5."""

import json
import re

import pytest

from tests.probes.made_up.rig import LEVEL_ZERO_LOADERS, ids_of, level_zero_machine, probe_on, variables_of

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    def run(timeout=60, devices=2, **settings):
        machine = level_zero_machine(tmp_path, devices=devices, **settings)
        result = probe_on(machine, "level-zero", "peer", device="1a:00.0", timeout=timeout)
        return result, {row.setup.pattern: row for row in result.measurements}

    return run


@pytest.mark.parametrize("loader", LEVEL_ZERO_LOADERS)
def test_a_healthy_pair_gets_no_finding(run, loader):
    result, rows = run(loader=loader)
    assert (result.findings, ids_of(result.observations)) == ([], {"direct-peer-copy"})
    assert [rows[name].value for name in ("direct", "staged")] == pytest.approx([0.95, 0.5], rel=0.05)
    assert all(row.verified and row.counts == "payload" for row in rows.values())
    assert rows["direct"].route.evidence.topology == "one-switch"


@pytest.mark.parametrize(("trace", "sign"), [("bounces", "host_growth"), ("peer_cpu", "cpu_share")])
def test_a_driver_that_stages_in_secret_is_found(run, trace, sign):
    result, rows = run(peer_gbs=0.5, **{trace: 1})
    (finding,) = result.findings
    assert finding.id == "staged-peer-copy"
    evidence = rows["direct"].route.evidence
    assert getattr(evidence, sign) >= 0.5
    assert rows["direct"].value == pytest.approx(evidence.in_turn, rel=0.15)


def test_a_rate_that_merely_fits_staging_is_not_called_staged(run):
    result, _ = run(peer_gbs=0.5, polls=1)
    assert (result.findings, ids_of(result.observations)) == ([], {"unknown-peer-route"})


def test_a_fabric_is_proven_direct(run):
    route = run(peer_gbs=3, polls=1, tree="two-host-bridges")[1]["direct"].route
    assert (route.answer, route.proven) == ("direct", True)


def test_an_integrated_gpu_has_no_answer(run):
    assert run(peer_gbs=3, integrated=True)[1]["direct"].route.answer == "unknown"


def test_without_peer_access_only_staging_is_tried(run):
    _, rows = run(peer_access=False)
    assert (rows["direct"].status, rows["direct"].value, rows["staged"].status) == ("unsupported", None, "ok")
    assert rows["direct"].reason


def test_one_lost_byte_is_wrong_data_and_no_rate(run):
    _, rows = run(dropped_bytes=1)
    assert (rows["direct"].status, rows["direct"].value) == ("wrong", None)


def test_a_hang_is_a_row_and_the_rest_go_on(run):
    _, rows = run(hang=True, timeout=6)
    assert (rows["direct"].status, rows["staged"].status) == ("timeout", "ok")


def test_one_device_gives_a_reason(run):
    (row,) = run(devices=1)[0].measurements
    assert (row.status, row.value) == ("unsupported", None)
    assert row.reason


def test_the_command_prints_and_saves_the_whole_matrix(cli, tmp_path):
    variables = {**variables_of(level_zero_machine(tmp_path, devices=3)), "COLUMNS": "140"}
    done = cli("probe", "peer", "--api", "level-zero", "--max-time", "0.02", "--out", "run", env=variables)
    assert done.returncode == 0, done.stderr
    assert (
        len(re.findall(r"^[ABC]: Made-up GPU #\d \(Level Zero\)( +0\.9\d+ direct\?){2}", done.stdout, re.M))
        == 3
    )
    copies = json.loads((tmp_path / "run/run.json").read_text())["measurements"]
    assert len({(row["device"], row["setup"]["peer"], row["setup"]["pattern"]) for row in copies}) == 12
    assert "to C" in (tmp_path / "run/report.html").read_text()
