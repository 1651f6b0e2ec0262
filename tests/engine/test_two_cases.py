"""Two one-sided cases, compared as the sides of one."""

import pytest

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.export import export_case
from isatool.case.join import joined_case
from isatool.case.load import load_case
from isatool.measure.plan import Plan
from isatool.results.fairness import UNKNOWN_WORK
from isatool.workflows.compare.run import compare
from tests.bug.quick import bug
from tests.engine.recorded import GLSL, OPENCL, opencl_case, shader_case, write
from tests.engine.running import execute
from tests.engine.test_verdicts import verdict

QUICK = Plan(max_seconds=0.02)
BY_HAND = """
    [launch]
    items = "N"
    group_size = 64
    [parameters]
    N = {}
    BYTES = "4 * N"
    [cpu_parameters]
    N = {}
    [arguments]
    {} = {{ type = "float32", shape = "BYTES // 4" }}
    {} = {{ type = "float32", shape = "N", output = true }}
    scale = 2"""


def run(left, right):
    return execute(joined_case(left, right, BuildOptions()), device="cpu", plan=QUICK)


def by_hand(folder, body, size=128, names=("x", "z")):
    return write(folder, "k.comp", GLSL % body, BY_HAND.format(2 * size, size, *names))


@pytest.mark.slow
def test_two_back_ends_with_one_result_do_equal_work(tmp_path):
    result = run(opencl_case(tmp_path / "a"), shader_case(tmp_path / "b"))
    assert verdict(result) == "agrees"
    across = result.verification.across
    assert (across.same_results, across.equal_work) == ({"z": "set0_binding2"}, True)
    assert UNKNOWN_WORK not in result.unfair


@pytest.mark.slow
def test_each_recording_is_checked_by_itself_and_blames_no_compiler(tmp_path):
    cases = shader_case(tmp_path / "a"), shader_case(tmp_path / "b", "z[i] = x[i] * scale;", factor=5)
    result = compare(*cases, device="cpu", plan=QUICK, out=tmp_path / "run")
    verification = result.execution.verification
    assert [(each.side, each.against) for each in verification.checks] == [
        ("left", "recorded"),
        ("right", "recorded"),
    ]
    assert (result.verified, verification.across.equal_work) == (True, None)
    assert UNKNOWN_WORK in result.execution.unfair
    assert bug(result.folder).side is None
    assert (
        verdict(execute(load_case(tmp_path / "run" / result.case_file), device="cpu", plan=QUICK)) == "agrees"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "size", "names", "expected"),
    [
        ("z[i] = scale * x[i];", 128, ("x", "z"), "agrees"),
        ("z[i] = scale + x[i];", 128, ("x", "z"), "differs"),
        ("z[i] = scale + x[i];", 256, ("x", "z"), "no-reference"),
        ("z[i] = scale + x[i];", 128, ("set0_binding0", "set0_binding2"), "no-reference"),
    ],
)
def test_outputs_are_compared_only_for_the_same_named_arguments(tmp_path, body, size, names, expected):
    left = by_hand(tmp_path / "a", "z[i] = x[i] * scale;", names=names)
    assert verdict(run(left, by_hand(tmp_path / "b", body, size, names))) == expected


def test_each_side_keeps_its_parameters_when_saved(tmp_path):
    cases = by_hand(tmp_path / "a", "", 128), by_hand(tmp_path / "b", "", 512)
    case = joined_case(*cases, BuildOptions(defines={"right:N": 64, "FAST": 1}))
    (tmp_path / "out").mkdir()
    for each in (case, load_case(export_case(case, tmp_path / "out"), confined=True)):
        assert each.parameters == {"left:N": 256, "left:BYTES": 1024, "right:N": 64, "right:BYTES": 256}
        assert (each.on_cpu.left.arrays["x"].size, each.on_cpu.right.arrays["x"].size) == (128, 64)
        assert each.left.options.defines["FAST"] == "1"


def test_a_case_with_two_sides_is_refused(tmp_path):
    both = write(tmp_path, "k.cl", OPENCL % "", '[right]\nsource = "k.cl"')
    with pytest.raises(InputError, match="has two sides"):
        compare(both, shader_case(tmp_path))
