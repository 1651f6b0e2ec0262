"""The probes, through the real loader and its validation layer, on the test driver."""

import json

import pytest

from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends import level_zero
from isatool.probes.naming import name_of
from isatool.probes.tests import plan_probe
from isatool.probes.tests.model import MIB, Scope
from isatool.results.probe import ProbedDevice
from isatool.toolchain.own import igc as own_igc
from tests.probes.made_up.rig import (
    LEVEL_ZERO_LOADERS,
    ids_of,
    level_zero_machine,
    numbers_in,
    probe_on,
    teach,
    variables_of,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    def run(*probes, only=(), **settings):
        machine = level_zero_machine(tmp_path, **settings)
        scope = Scope(ProbedDevice(label="", kind="gpu"), 8 * MIB, False, {})
        for test in (test for name in probes for test in plan_probe(name, scope)):
            if not only or any(
                set(words.split()) <= set(name_of(test.setup).lower().split()) for words in only
            ):
                teach(tmp_path, test.kernels)
        return probe_on(machine, "level-zero", *probes, only=only)

    return run


def test_every_probe_runs_and_a_healthy_driver_gets_no_finding(run):
    result = run("transfer", "memory", "latency")
    assert result.findings == []
    for row in result.measurements:
        needs_mapping = (
            row.setup.operation in ("map", "unmap", "mapped-copy") and row.setup.memory == "device"
        )
        lacking = needs_mapping or row.setup.memory in ("usm", "mappable")
        assert row.status == ("unsupported" if lacking else "ok"), row.test
    ran = [row.setup for row in result.measurements if row.verified]
    assert {each.operation for each in ran} >= {
        "copy",
        "rectangle",
        "image",
        "fill",
        "migrate",
        "stream",
        "launch",
    }
    assert {each.memory for each in ran} >= {
        "pageable",
        "pinned",
        "write-combined",
        "shared",
        "uncached",
        "local",
    }
    (device,) = result.devices
    assert (device.uuid, device.pci_address, device.memory_bytes) == (
        "ab" + "0" * 30,
        "0000:1a:00.0",
        1 << 30,
    )


def test_the_newest_loader_takes_every_kind_of_command(run):
    only = ["rectangle", "image", "fill", "migrate", "non-blocking pinned", "launch"]
    result = run("transfer", "latency", only=only, loader=LEVEL_ZERO_LOADERS[-1])
    assert {row.status for row in result.measurements} == {"ok"}


def test_an_alignment_cliff_is_found_with_its_direction(run):
    result = run("transfer", only=["copy pageable 8 mib"], cliff=True)
    (cliff,) = (finding for finding in result.findings if finding.id == "alignment-cliff")
    assert {row.setup.direction for row in result.evidence_for(cliff)} == {"to-host"}
    assert numbers_in(cliff.message)[-1] == 64


def test_the_uncached_flag_reaches_the_driver_and_its_cost_is_found(run):
    assert ids_of(run("memory", only=["reuse 256 kib"], heeds_bias=True).findings) == {"uncached-memory"}


def test_a_type_that_the_device_lacks_is_a_reason(run):
    rows = {row.setup.type: row for row in run("compute", only=["serial"]).measurements}
    assert (rows["fp64"].value, rows["fp64"].status) == (None, "unsupported")
    assert all(rows[name].verified for name in ("fp16", "fp32", "int32"))


@pytest.mark.parametrize("settings", [{}, {"timestamp_bits": 19}, {"minor_version": 1}], ids=str)
def test_device_times_hold_over_a_wrap_and_in_either_unit(run, settings):
    """19 bits wrap every 27 ms. The driver fills at 8 GB/s."""
    (fill,) = run("transfer", only=["fill"], **settings).measurements
    assert fill.value == pytest.approx(8, rel=0.04)


def test_the_start_delay_is_on_the_devices_clock(run):
    (launch,) = run("latency", only=["launch"], timestamp_bits=24).measurements
    assert 200 <= launch.value < 400


def test_a_device_with_no_timestamps_is_timed_by_the_host(run):
    fill, launch = run("transfer", "latency", only=["fill", "launch"], timestamp_bits=0).measurements
    assert fill.value == pytest.approx(8, rel=0.1)
    assert (launch.status, launch.value) == ("unsupported", None)


@pytest.mark.parametrize("loader", LEVEL_ZERO_LOADERS)
def test_what_an_old_driver_lacks_is_unknown_or_unsupported(run, loader):
    result = run("transfer", only=["image"], loader=loader, pci_address=False, image_side=0)
    assert result.devices[0].pci_address is None
    assert {(row.status, row.value) for row in result.measurements} == {("unsupported", None)}


def test_a_failed_build_gives_the_drivers_log(run):
    (launch,) = run("latency", only=["launch"], build_fails=True).measurements
    assert launch.status == "failed"
    assert all(words in launch.reason for words in ("MODULE_BUILD_FAILURE", "out of registers"))


@pytest.mark.parametrize("loader", LEVEL_ZERO_LOADERS)
def test_a_loader_with_no_device_says_so(run, loader):
    with pytest.raises(EnvironmentFailure, match="no driver found a device"):
        run("latency", only=["launch"], devices=0, loader=loader)


@pytest.mark.skipif(level_zero.system_environment() is not None, reason="This machine has Level Zero.")
def test_with_no_loader_nothing_is_downloaded_and_the_reason_is_given(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / "cache"))
    done = cli("probe", "transfer", "--api", "level-zero")
    assert done.returncode == 3
    assert "libze_loader.so.1" in done.stderr
    assert not list(tmp_path.glob("cache/**/*.so*"))


def test_devices_tells_of_it(cli, tmp_path):
    done = cli("devices", "--json", env=variables_of(level_zero_machine(tmp_path)))
    assert any("0000:1a:00.0" in note and "Level Zero" in note for note in json.loads(done.stdout)["notes"])


@pytest.mark.skipif(own_igc.find_on_system() is not None, reason="This machine has ocloc.")
def test_with_no_ocloc_to_be_had_the_transfers_still_run(cli, tmp_path):
    unwritable = {"ISATOOL_CACHE": str(tmp_path / "file")}
    (tmp_path / "file").touch()
    variables = {**variables_of(level_zero_machine(tmp_path)), **unwritable}
    done = cli("probe", "--api", "level-zero", "--only", "fill", "--only", "launch", "--json", env=variables)
    fill, launch = json.loads(done.stdout)["measurements"]
    assert (fill["status"], launch["status"]) == ("ok", "unsupported")
    assert "ocloc" in launch["reason"]
