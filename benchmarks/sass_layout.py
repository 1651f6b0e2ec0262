"""Checks where NVIDIA's drivers put a launch in the constant banks, as `layouts.py` has it.

    python -m benchmarks.sass_layout record FOLDER    needs an NVIDIA GPU
    python -m benchmarks.sass_layout compare FOLDER [PROBE ...]    needs none

Each probe stores what it is given, one value after another, and its case says what those must be. The GPU
verifies the case, and the emulator can do so only if every word is where the driver put it. For a new driver
or architecture, the offsets that `compare` prints are the facts to enter.
"""

import argparse
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

import isatool

GROUPS, GROUP_SIZE = [3, 5, 7], [16, 3, 2]
_HEAD = """#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 16, local_size_y = 3, local_size_z = 2) in;
"""


class Probe(NamedTuple):
    sources: dict[str, str]
    """The keys are suffixes. One source alone is also built with robust buffer access."""
    expected: list[int]
    arguments: dict[str, Any]
    mapping: dict[str, Any]


def _stores(values: Sequence[str]) -> str:
    return "".join(f"    result[{index}] = {value};\n" for index, value in enumerate(values))


def shader(
    declarations: str, values: dict[str, int], arguments: dict[str, Any], setup: str = "", **mapping: Any
) -> Probe:
    """The last invocation of the launch stores the values."""
    source = f"""{_HEAD}layout(set = 0, binding = 0) buffer Result {{ uint result[]; }};
{declarations}
void main() {{
  {setup}
  if (gl_GlobalInvocationID + 1 == gl_NumWorkGroups * gl_WorkGroupSize) {{
{_stores([*values])}  }}
}}
"""
    return Probe({"comp": source}, [*values.values()], arguments, mapping)


def descriptors(places: str) -> Probe:
    """A place is a set, a binding, a kind and an array's length: `1.4u2` is two uniform buffers.

    The other kinds are `s`, a storage buffer, and in capitals, one that the shader does not use.
    """
    declarations, values, arguments, mapping = [], {}, {}, {}
    for number, (group, binding, kind, count) in enumerate(re.findall(r"(\d+)\.(\d+)(\w)(\d*)", places)):
        name, is_storage = f"b{number}", kind in "sS"
        block = f"buffer B{number} {{ uvec4 v[]; }}" if is_storage else f"uniform B{number} {{ uvec4 v[8]; }}"
        length = f"[{count}]" if count else ""
        declarations.append(f"layout(set = {group}, binding = {binding}) {block} {name}{length};")
        for index in range(int(count or 1) * kind.islower()):
            mark, element = 8 + len(arguments), f"{name}[{index}]" if count else name
            arguments[f"a{mark}"] = {
                "type": "uint32",
                "shape": 4 * mark,
                "fill": f"{mark} * arange({4 * mark})",
            }
            mapping[name] = [*mapping.get(name, ()), f"a{mark}"] if count else f"a{mark}"
            values |= {f"{element}.v[0].y": mark, f"{element}.v[gl_LocalInvocationID.y].x": 8 * mark}
            values |= {f"{element}.v.length()": mark} if is_storage else {}
        if count and kind.islower():
            values[f"{name}[gl_WorkGroupID.x % {count}].v[0].y"] = mark - int(count) + 1 + 2 % int(count)
    return shader("\n".join(declarations), values, arguments, **mapping)


def _random_places(chance: random.Random) -> str:
    places = sorted({(chance.randrange(4), chance.randrange(1, 20)) for _ in range(chance.randrange(4, 16))})
    return " ".join(
        f"{group}.{binding}{chance.choice('sssuuSU')}{chance.choice(['', '', '', '', 2, 3, 9])}"
        for group, binding in places
    )


def _by_axis(**values: list[int]) -> dict[str, int]:
    return {f"{name}.{axis}": each[i] for name, each in values.items() for i, axis in enumerate("xyz")}


def kernels() -> Probe:
    """The same values through OpenCL and CUDA: the launch, arguments of each size, and every memory."""
    values = {"a": 3, "b >> 32": 5, "c": 7, "d.z": 13, "e": 17, "table[a]": 7, "stack[c]": 21}
    values |= {"fixed[c]": 107, "sized[c]": 207}
    opencl, cuda, expected = [*values], [*values], [*values.values()]
    for index, axis in enumerate("xyz"):
        groups, size = GROUPS[index], GROUP_SIZE[index]
        for function, expression, value in [
            ("num_groups", "gridDim.@", groups),
            ("local_size", "blockDim.@", size),
            ("group_id", "blockIdx.@", groups - 1),
            ("local_id", "threadIdx.@", size - 1),
            ("global_size", "gridDim.@ * blockDim.@", groups * size),
            ("global_id", "blockIdx.@ * blockDim.@ + threadIdx.@", groups * size - 1),
            ("global_offset", "0", 0),
        ]:
            opencl.append(f"get_{function}({index})")
            cuda.append(expression.replace("@", axis))
            expected.append(value)
    body = """  unsigned stack[40];
  for (int k = 0; k < 40; k++) stack[k * e % 40] = k * e % 40 * a;
  fixed[own] = 100 + own;
  sized[own] = 200 + own;
"""
    parameters = "unsigned char a, unsigned long b, unsigned short c, uint4 d, unsigned e"
    sources = {
        "cl": f"""constant unsigned table[] = {{2, 3, 5, 7, 11}};
kernel void probe(global unsigned *result, {parameters}, local unsigned *sized) {{
  local unsigned fixed[97];
  unsigned own = get_local_id(0) + 16 * get_local_id(1) + 48 * get_local_id(2);
{body}  barrier(CLK_LOCAL_MEM_FENCE);
  if (own == 95 && get_group_id(0) + get_group_id(1) + get_group_id(2) == 12) {{
{_stores([*opencl, "get_work_dim()"])}  }}
}}
""",
        "cu": f"""__constant__ unsigned table[] = {{2, 3, 5, 7, 11}};
__device__ unsigned dimensions = 3;
extern "C" __global__ void probe(unsigned *result, {parameters}) {{
  __shared__ unsigned fixed[97];
  extern __shared__ unsigned sized[];
  unsigned own = threadIdx.x + 16 * threadIdx.y + 48 * threadIdx.z;
{body}  __syncthreads();
  if (own == 95 && blockIdx.x + blockIdx.y + blockIdx.z == 12) {{
{_stores([*cuda, "dimensions"])}  }}
}}
""",
    }
    arguments = {"a": 3, "b": 5 << 32, "c": 7, "d": [1, 2, 13, 4], "e": 17, "sized": {"local": 384}}
    return Probe(sources, [*expected, 3], arguments, {})


def probes() -> dict[str, Probe]:
    last = [each - 1 for each in GROUP_SIZE]
    builtins = _by_axis(gl_NumWorkGroups=GROUPS, gl_WorkGroupID=[2, 4, 6], gl_LocalInvocationID=last)
    builtins |= {"gl_LocalInvocationIndex": 95, "gl_NumSubgroups": 3, "gl_SubgroupID": 2}
    builtins |= {"gl_SubgroupSize": 32, "gl_SubgroupInvocationID": 31, "gl_SubgroupLtMask.x": 2**31 - 1}
    table = ", ".join(f"{each * each}" for each in range(300))
    return {
        "kernels": kernels(),
        "builtins": shader("", builtins, {}),
        "push_constants": shader(
            "layout(buffer_reference) buffer Far { uint v[]; };\n"
            "layout(push_constant) uniform P { layout(offset = 8) Far far; uint words[58]; };",
            {"far.v[5]": 5, "words[0]": 100, "words[57]": 157, "words[gl_LocalInvocationID.x]": 115},
            {
                "data": {"type": "uint32", "shape": 8, "fill": "range"},
                "far": {"address": "data"},
                "words": [*range(100, 158)],
            },
        ),
        "memories": shader(
            f"const uint squares[] = {{{table}}};\nconst uint few[] = {{2, 3, 5, 7}};\nshared uint tile[96];",
            {"squares[own]": 95**2, "few[own % 4]": 7, "tile[own / 2]": 147, "stack[own % 40]": 15 * 95},
            {},
            "uint own = gl_LocalInvocationIndex, stack[40];\n"
            "  for (uint k = 0; k < 40; k++) stack[(k + own) % 40] = (k + own) % 40 * own;\n"
            "  tile[own] = 100 + own;\n  barrier();",
        ),
        "gaps": descriptors("0.2s 0.3S 0.7s 0.8U 0.40s"),
        "many_buffers": descriptors(" ".join(f"0.{binding}s" for binding in range(1, 48))),
        "arrays": descriptors("0.1s3 0.2s 0.3S2 0.4s12"),
        "large_array": descriptors("0.1s 0.2s40 0.3s"),
        "sets": descriptors("0.1s 1.0s 1.1s 1.2s 3.1s 4.0S 5.0s"),
        "large_sets": descriptors("0.1s20 1.0s20 2.0s"),
        "one_uniform": descriptors("0.1u"),
        "uniforms": descriptors("0.1u 0.2s 0.3u 0.4u 0.5U 0.6u 0.7s"),
        "uniform_sets": descriptors("0.1u 1.0u 1.1s 2.0u3 2.1u"),
        "many_uniforms": descriptors(" ".join(f"0.{binding}u" for binding in range(1, 15))),
        "many_runs": descriptors(" ".join(f"0.{each}{'suu'[each % 3]}" for each in range(1, 36))),
        "odd_sets": descriptors("0.1u3 1.0u 2.0u 2.1s 2.2u2 3.0s"),
        "after_array": descriptors("0.1s12 0.2s 0.3u 1.0s 1.1u20 2.0s"),
        "far_sets": descriptors("2.0s9 3.0S 5.0s9 7.0s9 7.1s"),
        **{f"random_{seed}": descriptors(_random_places(random.Random(seed))) for seed in range(4)},
    }


def write_case(probe: Probe, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    sides: list[dict[str, Any]] = []
    for suffix, source in probe.sources.items():
        (folder / f"probe.{suffix}").write_text(source)
        sides.append({"source": f"probe.{suffix}"})
    left, right = sides if len(sides) == 2 else (sides[0], sides[0] | {"robust": True})
    result = {"type": "uint32", "shape": len(probe.expected), "expect": str(probe.expected)}
    case = {
        "format": 1,
        "left": left,
        "right": right,
        "launch": {"groups": GROUPS, "group_size": GROUP_SIZE, "arguments": probe.mapping},
        "arguments": {"result": result, **probe.arguments},
    }
    (path := folder / f"{folder.name}.toml").write_text(tomli_w.dumps(case))
    return path


def record(folder: Path, names: list[str]) -> None:
    for name in names:
        case = write_case(probes()[name], folder / "cases" / name)
        run = isatool.compare(case, plan=isatool.Plan(max_seconds=0.01), out=folder / name)
        print(f"{name:15} verified on the GPU: {run.verified}")


def compare(folder: Path, names: list[str]) -> None:
    for name in names:
        compared = isatool.diff(folder / name)
        for side in ("left", "right"):
            emulated, text = getattr(compared, side).emulated, (folder / name / "listings" / f"{side}.asm")
            words = sorted({int(each, 16) for each in re.findall(r"c\[0x0\]\[(0x\w+)\]", text.read_text())})
            print(f"{name:15} {side:5} {emulated.status}. {emulated.reason or ''}\n   ", *map(hex, words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("probes", nargs="*")
    arguments = parser.parse_args()
    (record if arguments.action == "record" else compare)(arguments.folder, arguments.probes or [*probes()])


if __name__ == "__main__":
    main()
