"""A case as `new` writes it must tell a wrong port from a right one."""

import re
import tomllib

import pytest

from isatool.measure.plan import Plan
from isatool.workflows.new import new
from isatool.workflows.time import time

pytestmark = pytest.mark.slow


PORTS = {
    "scalars": (
        "const float x[], const float y[], float z[], float alpha, float beta",
        "z[i] = alpha * x[i] + beta * y[i];",
        ("alpha * x[i] + beta", "beta * x[i] + alpha"),
    ),
    "upper bytes": (
        "const uint rgba[], uint grey[]",
        "grey[i] = (77 * (rgba[i] & 255) + 150 * (rgba[i] >> 24)) >> 8;",
        (">> 24", ">> 16 & 255"),
    ),
    "sign": ("const int x[], int z[]", "z[i] = max(x[i], -x[i] - 1) >> 1;", ("max(x[i], -x[i] - 1)", "x[i]")),
    "small values": ("const uint x[], uint z[]", "z[i] = x[i] < 10 ? x[i] + 1 : x[i];", ("+ 1", "+ 2")),
    "no const": (
        "float pos[], float vel[], float dt",
        "vel[i] += dt; pos[i] += vel[i] * dt;",
        ("pos[i] +", "pos[i] -"),
    ),
    "threshold": (
        "const float x[], float z[], float t",
        "z[i] = x[i] > t ? x[i] * x[i] : 0;",
        ("* x[i]", "+ x[i]"),
    ),
    "bound": ("const float x[], float z[], int n", "if (i < n) z[i] = x[i];", ("<", "<=")),
    "gather": ("const float x[], const int at[], float z[]", "int j = at[i]; z[i] = x[j];", ("x[j]", "x[i]")),
    "rows": (
        "const float a[], float z[], int rows, int columns",
        "if (i >= rows) return; float s = 0;"
        "for (int j = 0; j < columns; j++) s += a[i * columns + j]; z[i] = s;",
        ("i * columns", "i * rows"),
    ),
    "pairs": ("float xy[], float s", "xy[2 * i] += s * xy[2 * i + 1];", ("+ 1]", "]")),
    "window": (
        "const float x[], float z[]",
        "z[i] = 0; for (int j = 0; j < 5; j++) z[i] += x[i + j];",
        ("< 5", "< 4"),
    ),
    "clamp": (
        "const float x[], float z[], float gain",
        "z[i] = clamp(x[i] * gain, 0.0f, 6.0f);",
        ("6.", "7."),
    ),
    "flag": ("const float x[], float z[], int mode", "z[i] = mode == 2 ? 3 * x[i] : x[i];", ("3 *", "4 *")),
    "offset": ("const float x[], float z[], int start", "z[i] = x[start + i];", ("start + ", "")),
}


def opencl(parameters, body):
    declared = (re.sub(r"(.*) (\w+)\[\]", r"global \1 *\2", each) for each in parameters.split(", "))
    return f"kernel void k({', '.join(declared)}) {{\n  int i = get_global_id(0);\n  {body}\n}}"


def glsl(parameters, body):
    lines, scalars = ["#version 450", "layout(local_size_x = 64) in;"], []
    for binding, each in enumerate(parameters.split(", ")):
        if each.endswith("[]"):
            access = "readonly " * each.startswith("const")
            lines.append(
                f"layout(binding = {binding}) {access}buffer B{binding} {{ {each.removeprefix('const ')}; }};"
            )
        else:
            scalars.append(each + ";")
    lines += [f"layout(push_constant) uniform P {{ {' '.join(scalars)} }};"] * bool(scalars)
    return "\n".join([*lines, f"void main() {{\n  int i = int(gl_GlobalInvocationID.x);\n  {body}\n}}"])


@pytest.mark.parametrize("name", PORTS)
def test_the_right_port_agrees_and_the_wrong_one_differs(tmp_path, name):
    parameters, body, fault = PORTS[name]
    (tmp_path / "k.cl").write_text(opencl(parameters, body))
    verdicts = []
    for ported in (body, body.replace(*fault)):
        (tmp_path / "k.comp").write_text(glsl(parameters, ported))
        case = new(tmp_path / "k.cl", tmp_path / "k.comp", folder=tmp_path)
        verdicts.append(time(case.path, device="cpu", plan=Plan(max_seconds=0.02)).verified)
    assert verdicts == [True, False]


def test_an_array_of_structs_has_room_for_them(tmp_path):
    (tmp_path / "k.comp").write_text("""#version 450
        layout(local_size_x = 64) in;
        struct Particle { vec3 at; float mass; vec3 speed; };
        layout(binding = 0) buffer P { Particle all[]; };
        void main() { uint i = gl_GlobalInvocationID.x; all[i].at += all[i].speed; }""")
    case = new(tmp_path / "k.comp", tmp_path / "k.comp", folder=tmp_path)
    assert time(case.path, device="cpu", plan=Plan(max_seconds=0.02)).verified


def test_no_two_scalars_are_equal(tmp_path):
    (tmp_path / "k.comp").write_text("""#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer Z { float z[]; };
        layout(push_constant) uniform P {
          vec3 tint; float gain; uint width, height, pitch, seed, taps, start;
        } p;
        void main() {
          uvec2 at = gl_GlobalInvocationID.xy;
          if (at.x >= p.width || at.y >= p.height) return;
          for (uint t = 0; t < p.taps; t++)
            z[p.start + at.y * p.pitch + at.x] += p.tint[t % 3] * p.gain + p.seed;
        }""")
    path = new(tmp_path / "k.comp", folder=tmp_path).path
    arguments = tomllib.loads((tmp_path / path).read_text())["arguments"]
    scalars = [*arguments.pop("tint"), *(each for each in arguments.values() if not isinstance(each, dict))]
    assert len(set(scalars)) == len(scalars) == 10
    time(path, device="cpu", plan=Plan(max_seconds=0.02)).raise_if_failed()
