from pathlib import Path

import pytest

from isatool.results.part import Part
from isatool.results.program import Reported
from isatool.results.row import Counts, Estimates, Row
from isatool.toolchain.cache import cache_root
from isatool.toolchain.components import ensure

SHADERS = Path(__file__).parents[2] / "shaders"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """With the toolchains, but no row."""
    ensure("shaderc", "mesa-22.3", "mesa-25.0")
    cache = tmp_path / ".cache"
    cache.mkdir()
    (cache / "toolchains").symlink_to(cache_root() / "toolchains")
    monkeypatch.setenv("ISATOOL_CACHE", str(cache))
    return cache


@pytest.fixture
def write():
    def write_file(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        return Path(name)

    return write_file


@pytest.fixture
def shader(write):
    def write_shader(name, body="x[i] *= 2;", head=""):
        return write(
            name,
            f"#version 450\n{head}\nlayout(local_size_x = 64) in;\n"
            "layout(binding = 0) buffer X { float x[]; };\n"
            f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}\n",
        )

    return write_shader


@pytest.fixture
def product(write):
    """The product held in registers, which Mesa 25.0 schedules top-down with 2 rows and lifo with 8."""
    text = (SHADERS / "matmul_rows.comp").read_text()
    return lambda name, rows=8: write(name, text.replace("#define ROWS 8", f"#define ROWS {rows}"))


@pytest.fixture
def made_up_row():
    def row(cycles=(10, 12, 16), mads=32, width=16, instructions=100, **reported):
        work = {"mad": mads, "loaded byte": mads, "float operation": 2 * mads}
        outside = Part(depth=0, passes=1, trips="counted", work={}, cycles_per_lane=(0, 0, 0))
        loop = Part(depth=1, passes=100, trips="unknown", work=work, cycles_per_lane=cycles)
        return Row(
            source="k.comp",
            status="ok",
            generation="gen12",
            simd_width=width,
            code=repr((cycles, mads, width, instructions)),
            reported=Reported(**reported),
            counted=Counts(instructions=instructions, loops=1, hot_loop=1, hot_loop_depth=1, work=work),
            estimated=Estimates(cycles_per_lane=cycles, max_live_registers=64, parts=[outside, loop]),
            findings=["spills"] if reported.get("spills") else [],
        )

    return row


@pytest.fixture
def cpu_as_gpu(monkeypatch):
    """There is no GPU here, so the CPU's Vulkan driver plays one. It really runs, and is really timed."""
    from isatool.engine.devices.placement import Placement

    monkeypatch.setattr(Placement, "on_cpu", False)


@pytest.fixture
def slow_case(write):
    """STEPS changes the time and not the result. At 3 it is also the fastest, and wrong."""
    write(
        "slow.comp",
        """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  float most = x[i];
  for (int step = 0; step < STEPS; step++) most = max(most, x[(i + step) % 4096] - 100.0);
  y[i] = STEPS == 3 ? most + 1 : most;
}
""",
    )
    return write(
        "slow.toml",
        """format = 1
[parameters]
STEPS = 4000  # passes
[right]
source = "slow.comp"
toolchain = "mesa-25.0"
[launch]
items = 4096
[arguments]
x = { type = "float32", shape = 4096 }
y = { type = "float32", shape = 4096, expect = "x" }
""",
    )
