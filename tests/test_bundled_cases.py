"""The bundled pairs, on the real CPU drivers and the real Intel compilers."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from isatool.analysis.analyse import analyse_as_stated
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.compilers.offline import compile_offline
from isatool.engine.run.bench import open_bench
from isatool.isa.read import read_programs

pytestmark = pytest.mark.slow


ROOT = Path(__file__).parent.parent


OPENCL_CASES = [name for name in bundled_cases() if load_case(name).left.api == "opencl"]


def checks_of(case):
    with open_bench(case, device="cpu") as bench:
        checks = bench.verify().checks
        sizes = {runner.dispatches[0].group_size for runner in bench.runners.values()}
        assert len(sizes) == 1, "the sides have different workgroup sizes"
        assert not any(binding.by_order for runner in bench.runners.values() for binding in runner.bindings)
    return {(check.side, check.against): check for check in checks}


def compiled(side, toolchain):
    [program] = read_programs(compile_offline(side.source, side.options, toolchain, "tgl").text)
    return analyse_as_stated(program).result


def test_every_source_has_a_partner_and_a_case():
    cases = [load_case(name) for name in OPENCL_CASES]
    assert len(cases) >= 12
    assert {case.left.source.resolve() for case in cases} == set(ROOT.glob("cl_kernels/*"))
    assert {case.right.source.resolve() for case in cases} == set(ROOT.glob("shaders/*"))
    assert all(
        case.description and (case.left.flops or case.left.traffic_bytes) and case.on_cpu for case in cases
    )


def test_a_cuda_twin_has_the_job_of_its_opencl_case():
    twins = [load_case(name) for name in bundled_cases() if name not in OPENCL_CASES]
    assert {twin.left.source for twin in twins} == set(ROOT.resolve().glob("cuda_kernels/*"))
    assert len(twins) >= 6
    for twin in twins:
        case = load_case(twin.name.removesuffix("_cuda"))
        assert (twin.right.source, twin.left.arguments) == (case.right.source, case.left.arguments)


@pytest.mark.parametrize("name", OPENCL_CASES)
def test_both_sides_agree_with_numpy_and_each_other(name):
    checks = checks_of(load_case(name))
    assert [check.message for check in checks.values() if check.status != "agrees"] == []
    assert checks.keys() == {("left", "numpy"), ("right", "numpy"), ("right", "left")}


def test_the_mad_chain_s_result_shows_one_trip_too_few():
    case = load_case("mad_chain").on_cpu
    shorter = load_case("mad_chain", BuildOptions(defines={"TRIPS": "999"})).on_cpu
    assert checks_of(replace(case, right=shorter.right))["right", "left"].status == "differs"


def test_matmul_shows_the_exposed_local_memory_read_on_its_own_toolchains():
    case = load_case("matmul")
    igc, mesa = (compiled(side, side.toolchain) for side in (case.left, case.right))
    assert mesa.reported.scheduler == "lifo"
    assert any(not load.block and load.registers == 8 and load.distance == 0 for load in local_loads(mesa))
    assert {load.block for load in local_loads(igc)} == {True}


def local_loads(program):
    return [load for load in program.loads if load.space == "local"]


def test_attention_spills_on_both_compilers():
    case = load_case("attention")
    assert compiled(case.left, "igc-1.0").reported.spill_bytes > 0
    assert compiled(case.right, "mesa-22.3").reported.spills > 0
