"""Launches that the real drivers submit to the stand-in, and the messages of their kernels."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.case.variant import variant_of
from isatool.compilers.intel import igc
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.emulation.case import emulate_case
from isatool.worker.pool import close_idle_workers

CASES = Path(__file__).with_name("intel_cases")
BUILDS = [
    ("tgl", "mesa-22.3"),
    *(
        pytest.param(*each.split(), marks=pytest.mark.slow)
        for each in (
            "tgl igc-1.0",
            "dg2 mesa-latest",
            "dg2 igc-1.0",
            "bmg mesa-25.0",
            "bmg igc-latest",
            "ptl mesa-latest",
            "ptl igc-latest",
        )
    ),
]


def built(path, target="tgl", toolchain="mesa-22.3", **defines):
    case = load_case(path, BuildOptions(defines=defines))
    name = "right" if toolchain.startswith("mesa") else "left"
    return case, name, OfflineCompiler(variant_of(case.sides[name]), toolchain, target, 60).compile()


def emulated(case, name, listing):
    return emulate_case(case, {name: listing})[name]


def shader_case(folder, body, arguments):
    (folder / "k.comp").write_text(
        "#version 450\nlayout(local_size_x = 16) in; layout(binding = 0) buffer X { uint x[]; };"
        "layout(binding = 1) buffer Y { uint y[]; };"
        f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    )
    (folder / "k.toml").write_text(
        f'format = 1\nright = {{ source = "k.comp" }}\nlaunch = {{ items = 32 }}\n[arguments]\n{arguments}'
    )
    return folder / "k.toml"


@pytest.mark.parametrize("case", ["atomics", "blocks", "memories"])
@pytest.mark.parametrize(("target", "toolchain"), BUILDS)
def test_each_way_to_memory_gives_the_expected_outputs(case, target, toolchain):
    result = emulated(*built(CASES / f"{case}.toml", target, toolchain))
    assert (result.reason, result.verified, result.faults) == (None, True, [])
    assert result.checked.is_whole


@pytest.mark.parametrize("target", ["dg2", "bmg"])
def test_an_atomic_of_one_lane_finds_its_operand_after_a_padded_address(tmp_path, target):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global uint *sum, int n) { if (get_global_id(0) == 0) atomic_add(sum, n); }"
    )
    (tmp_path / "k.toml").write_text(
        'format = 1\nleft = { source = "k.cl" }\nlaunch = { items = 64, group_size = 32 }\n[arguments]\n'
        'n = 7\nsum = { type = "uint32", shape = 1, fill = 2, output = true, expect = "sum + 7" }'
    )
    assert emulated(*built(tmp_path / "k.toml", target, "igc-latest")).verified


@pytest.mark.slow
def test_rectangles_are_read_plain_transposed_and_packed():
    result = emulated(*built(CASES / "rectangles.toml", "bmg", "igc-latest"))
    assert (result.reason, result.verified, result.faults) == (None, True, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "recursive", "status"),
    [("tgl", "0", "verified"), ("bmg", "0", "verified"), ("bmg", "1", "not emulated")],
)
def test_each_thread_has_a_stack_of_its_own(target, recursive, status):
    assert emulated(*built(CASES / "stack.toml", target, "igc-latest", RECURSIVE=recursive)).status == status


def test_a_listing_that_is_not_the_submitted_code_is_not_emulated():
    case, name, listing = built(CASES / "atomics.toml")
    assert "\nshl(" in listing.text
    result = emulated(case, name, replace(listing, text=listing.text.replace("\nshl(", "\nshr(", 1)))
    assert result.status == "not emulated"
    assert "shl" in result.reason


@pytest.mark.parametrize(("target", "toolchain"), [("tgl", "mesa-22.3"), ("bmg", "mesa-25.0")])
def test_a_read_past_a_surface_gives_zero_and_is_named_at_its_send(tmp_path, target, toolchain):
    arguments = """
        x = { type = "uint32", shape = 30, fill = 7 }
        y = { type = "uint32", shape = 32, expect = "where(arange(32) < 30, 7, 0)" }
    """
    case, name, listing = built(shader_case(tmp_path, "y[i] = x[i];", arguments), target, toolchain)
    result = emulated(case, name, listing)
    assert result.verified
    ((kind, line),) = [(each.kind, each.line) for each in result.faults]
    assert kind == "out-of-bounds"
    assert "send" in listing.text.split("\n")[line - 1]


def test_a_message_counts_the_cache_lines_of_its_lanes(tmp_path):
    arguments = """
        x = { type = "uint32", shape = [32, 16] }
        y = { type = "uint32", shape = 32, expect = "x[:, 0]" }
    """
    result = emulated(*built(shader_case(tmp_path, "y[i] = x[16 * i];", arguments)))
    load, store = result.traffic
    assert (load.lanes, load.lines, store.lanes, store.lines) == (32, 32, 32, store.requests)


@pytest.mark.slow
def test_a_programs_kernels_share_its_builds_and_do_not_affect_each_other(tmp_path, monkeypatch):
    """Of the private arrays, the large one makes the driver enlarge the scratch of every later launch."""
    monkeypatch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")
    builds, build = [], igc._compile_program
    monkeypatch.setattr(igc, "_compile_program", lambda job: builds.append(job) or build(job))
    private = "int i = get_global_id(0), p[{0}]; for (int k = 0; k < {0}; k++) p[k] = x[i] + k; y[i] = p[i];"
    bodies = {"plain": "y[get_global_id(0)] = x[get_global_id(0)] + ADDED;"}
    bodies |= {"small": private.format(200), "large": private.format(900)}
    kernels = (
        f"kernel void {name}(global int *x, global int *y) {{ {body} }}\n" for name, body in bodies.items()
    )
    (tmp_path / "k.cl").write_text(f'#include "k.h"\n{"".join(kernels)}')
    (tmp_path / "k.h").write_text("#define ADDED 1")

    def verified(entry, added):
        (tmp_path / "k.toml").write_text(
            f'format = 1\nleft = {{ source = "k.cl", entry = "{entry}" }}\n'
            "launch = { items = 64, group_size = 64 }\n[arguments]\n"
            'x = { type = "int32", shape = 64, fill = 5 }\n'
            f'y = {{ type = "int32", shape = 64, expect = "x + {added}" }}'
        )
        result = emulated(*built(tmp_path / "k.toml", "tgl", "igc-latest"))
        assert (result.verified, result.reason) == (True, None)
        return max(each.extent for each in result.traffic)

    close_idle_workers()
    verified("plain", 1)
    small = verified("small", "arange(64)")
    assert verified("large", "arange(64)") > small > 0
    assert len(builds) == 1
    assert verified("small", "arange(64)") == small
    (tmp_path / "k.h").write_text("#define ADDED 2")
    verified("plain", 2)
