"""The time of a whole launch, against what an H100 took."""

import json
import tarfile
from pathlib import Path

import pytest

import isatool
from benchmarks.microbenchmarks.__main__ import derive
from isatool.analysis.analyse import analyse, facts_of
from isatool.analysis.model.timeline import HIGH, MIDDLE
from isatool.analysis.model.waves import Demand, Grid, drain_cycles, launch_cycles
from isatool.analysis.model.workload import Change
from isatool.isa.read import read_programs
from isatool.results.evidence.parallelism import LowOccupancy
from isatool.results.program import KnownLaunch
from tests.analysis.launched import program_of
from tests.analysis.snippets import GLOBAL, LANE_IDS, add, analysed, load, loop

ROOT = Path(__file__).parents[2]


def test_the_constants_are_those_of_the_measurements():
    constants = json.loads((ROOT / "isatool/isa/machines/h100.json").read_text())
    assert derive(ROOT / "benchmarks/microbenchmarks/h100.tsv") == constants


@pytest.mark.parametrize("name", ["scan", "histogram"])
def test_a_saved_run_is_estimated_near_its_measured_time(tmp_path, name):
    with tarfile.open(ROOT / "tests/emulation/h100.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    timing, diff = isatool.load_run(tmp_path / name).timing, isatool.diff(tmp_path / name)
    estimates = [diff.left.estimated.seconds, diff.right.estimated.seconds]
    assert estimates == pytest.approx([timing.left.seconds, timing.right.seconds], rel=0.2)
    assert [each.estimated.seconds for each in isatool.inspect(tmp_path / name).programs] == estimates


@pytest.mark.parametrize("target", ["sm_90", "tgl"])
def test_a_target_that_is_no_measured_device_gets_no_seconds(tmp_path, target):
    assert program_of(tmp_path, "y[id] = 1 + x[id];", target, groups=16).estimated.seconds is None


def test_removing_the_first_use_of_a_load_does_not_remove_its_wait():
    analysis = analysed(*loop(load(20, LANE_IDS, GLOBAL, 1), add(22, 20), add(60, 22)))
    (first_use,) = (each.first_use for each in analysis.loads)
    model = analysis.launch_model
    assert model.cycles_with(Change(kept={first_use: 0}))[HIGH] > 0.9 * model.cycles[HIGH]


def grid(workgroups, resident=4):
    return Grid(workgroups, 10, 4, 4, resident, False, 1)


def test_waiting_takes_one_turn_for_each_wave():
    waiting = [Demand(alone=1000)]
    assert [launch_cycles(waiting, grid(each)) for each in (1, 40, 41, 80)] == [1000, 1000, 2000, 2000]
    assert launch_cycles(waiting, grid(80, resident=1)) == 8000


def test_what_all_cores_share_binds_at_any_occupancy():
    streaming = [Demand(alone=100, gpu={"memory": 50})]
    assert [launch_cycles(streaming, grid(4000, each)) for each in (4, 16)] == pytest.approx(
        [200_000] * 2, rel=0.02
    )


def test_only_a_launch_that_keeps_a_unit_busy_pays_for_its_ends():
    assert drain_cycles([Demand(alone=1000)], grid(4000)) == 0
    assert drain_cycles([Demand(alone=100, gpu={"memory": 50})], grid(4000)) == pytest.approx(95, rel=0.02)


def test_vulkan_has_less_of_an_h100s_shared_memory_than_the_other_apis(tmp_path):
    with tarfile.open(ROOT / "tests/emulation/h100.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    launch = KnownLaunch(workgroup_size=(256, 1, 1), local_memory_bytes=20 << 10)

    def limits(api):
        (program,) = read_programs((tmp_path / "histogram/listings/right.asm").read_text())
        program.api = api
        found = (each.evidence for each in analyse(program, launch).result.findings)
        return [(each.workgroups, each.core_bytes) for each in found if isinstance(each, LowOccupancy)]

    assert (limits("vulkan"), limits("cuda")) == ([(2, 48 << 10)], [])


def test_spills_cost_more_once_the_last_cache_cannot_hold_them():
    def cycles_per_slot(slots):
        accesses = (
            f"\tbuffer_{way}_dword v1, off, s[0:3], 0 offset:{4 * slot}\n"
            for way in ("store", "load")
            for slot in range(slots)
        )
        body = f"{''.join(accesses)}\ts_endpgm\n\t.amdhsa_wavefront_size32 1\n"
        (program,) = read_programs(f"; Processor: amdhsa gfx1032\nk:\nBB0:\n{body}")
        launch = KnownLaunch(workgroup_size=(256, 1, 1), workgroups=10_000)
        return facts_of(program, launch).launch_model.cycles[MIDDLE] / slots

    assert cycles_per_slot(400) > 2 * cycles_per_slot(40)
