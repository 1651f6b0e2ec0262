"""The right pairs: those that are bundled, and small ports whose case `isatool new` writes."""

import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SETS = ("bundled", "ports", "held_out")

_IDS = {"global": "gl_GlobalInvocationID", "local": "gl_LocalInvocationID", "group": "gl_WorkGroupID"}
_SPELLINGS = (
    (r"get_(global|local|group)_id\((\d)\)", lambda found: f"int({_IDS[found[1]]}.{'xyz'[int(found[2])]})"),
    (r"(uint \w+ = )int\((gl_[\w.]+)\)", r"\1\2"),
    (r"\((float|int|uint)\)\(", r"\1("),
    (r"\bfloat([234])\b", r"vec\1"),
    (r"\bint([234])\b", r"ivec\1"),
    (r"\bnative_", ""),
    (r"\brsqrt\b", "inversesqrt"),
    (r"atomic_add\(&", "atomicAdd("),
    (r"CLK_LOCAL_MEM_FENCE", ""),
    (r"\b(\d+\.\d+|\d+e\d+)f\b", r"\1"),
)


@dataclass(frozen=True)
class Pair:
    name: str
    set: str
    opencl: str
    glsl: str
    case: str | None = None
    """The text of its own case file. Without one, `isatool new` writes it."""


def load_pairs(sets: tuple[str, ...] = SETS) -> dict[str, Pair]:
    pairs = [pair for name in sets for pair in (_bundled() if name == "bundled" else _ports(name))]
    return {pair.name: pair for pair in pairs}


def parameters(opencl: str) -> list[tuple[str, str]]:
    """The name of each parameter of the kernel, and all that is declared before it."""
    listed = re.search(r"kernel void \w+\((.*?)\)", opencl, re.DOTALL)[1]
    return [(name, kind.strip()) for kind, name in re.findall(r"([^,]*?)(\w+)(?:,|$)", listed)]


def group_size(opencl: str) -> tuple[int, ...]:
    return tuple(map(int, re.search(r"reqd_work_group_size\((.*?)\)", opencl)[1].split(",")))


def in_glsl(code: str) -> str:
    for pattern, spelling in _SPELLINGS:
        code = re.sub(pattern, spelling, code)
    return code


def _bundled() -> list[Pair]:
    return [
        Pair(
            case.stem,
            "bundled",
            (ROOT / f"cl_kernels/{case.stem}.cl").read_text(),
            (ROOT / f"shaders/{case.stem}.comp").read_text(),
            re.sub(r"\.\./(cl_kernels|shaders)/\w+", "k", case.read_text()),
        )
        for case in sorted(ROOT.glob("cases/*.toml"))
        if not case.stem.startswith("probe_") and not case.stem.endswith("_cuda")
    ]


def _ports(set_name: str) -> list[Pair]:
    _, *kernels = (HERE / f"{set_name}.cl").read_text().strip().split("\n\n")
    return [
        Pair(re.search(r"kernel void (\w+)", kernel)[1], set_name, kernel + "\n", _shader(kernel))
        for kernel in kernels
    ]


def _shader(opencl: str) -> str:
    width, height, _ = group_size(opencl)
    lines = ["#version 450", f"layout(local_size_x = {width}, local_size_y = {height}) in;"]
    buffers = [(name, kind) for name, kind in parameters(opencl) if "*" in kind]
    for binding, (name, kind) in enumerate(buffers):
        access = "readonly " if "const" in kind else ""
        block = f"Buffer{binding} {{ {kind.split()[-2]} {name}[]; }}"
        lines.append(f"layout(std430, binding = {binding}) {access}buffer {block};")
    if scalars := [f"{kind} {name};" for name, kind in parameters(opencl) if "*" not in kind]:
        lines.append(f"layout(push_constant) uniform Params {{ {' '.join(scalars)} }};")
    body = opencl[opencl.index("{") :]
    local_array = re.compile(r"  local (.*;)\n")
    lines += [f"shared {declaration}" for declaration in local_array.findall(body)]
    return in_glsl("\n".join([*lines, "", "void main() " + local_array.sub("", body), ""]))
