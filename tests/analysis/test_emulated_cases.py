"""Real compilers' code, in which the listing alone points to the wrong loop."""

import isatool

HEAD = """#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Z { float z[]; };
layout(push_constant) uniform C { uint n; uint m; };
"""
COLD_ARM = """void main() {
    uint i = gl_GlobalInvocationID.x;
    float s = 0;
    if (m == 1) for (uint j = 0; j < n; j++) s += x[i + j * 32];
    else for (uint j = 0; j < n; j++) s += sin(x[i + j * 32]) * cos(x[j]) * x[i + j];
    z[i] = s;
}
"""
LONG_PROLOGUE = """void main() {
    uint i = gl_GlobalInvocationID.x;
    float s = 0;
    for (uint j = 0; j < 128; j++) s += x[j] * x[i + j] * x[i + 2 * j];
    for (uint j = 0; j < n; j++) s += x[INDEX];
    z[i] = s;
}
"""
CASE = """format = 1
[left]
source = "left.comp"
[right]
source = "right.comp"
[launch]
items = [32]
[arguments]
x = { type = "float32", shape = [1024, 32] }
z = { type = "float32", shape = [32], output = true }
n = 1024
m = 1
"""


def case_of(folder, left, right):
    for name, text in (("left.comp", HEAD + left), ("right.comp", HEAD + right), ("case.toml", CASE)):
        (folder / name).write_text(text)
    return folder / "case.toml"


def test_the_arm_that_runs_is_analysed(tmp_path):
    case = case_of(tmp_path, COLD_ARM, COLD_ARM)
    guessed, ran = (isatool.inspect(case, target="tgl", run=run).programs[0] for run in (False, True))
    assert ran.emulated.executions[ran.lines.index(guessed.estimated.hot_loop.first_line)] == 0
    assert ran.executed.hot_loop_iterations == 1024
    assert ran.estimated.hot_loop.assumption is None


def test_an_edit_of_the_loop_that_the_case_makes_hot_is_seen(tmp_path):
    indices = "i + j * 32", "(i + j * 32) % (n * 32 * m) / m"
    case = case_of(tmp_path, *(LONG_PROLOGUE.replace("INDEX", each) for each in indices))
    run = isatool.compare(case, target="tgl", out=tmp_path / "run")
    assert [side.executed.hot_loop_iterations for side in (run.left, run.right)] == [1024, 1024]
    assert run.gap.emulated
    assert run.gap.assumption is None
    assert run.gap.core_ratio[0] > 1.02
    assert isatool.diff(run.folder).gap.ratio == run.gap.ratio
