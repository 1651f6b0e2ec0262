"""Known statements are tied to their lines, by real compilers."""

import re
from random import Random

import pytest
from msgspec.structs import replace

import isatool
from isatool.base.errors import CompileError
from isatool.case.build_options import BuildOptions
from isatool.case.load import bare_case, with_reference
from isatool.case.variant import read_variant
from isatool.compilers.offline import OfflineCompiler, compile_offline
from isatool.compilers.source_lines import trace_same_code, with_source_lines
from isatool.compilers.targets import AMD, NVIDIA
from isatool.engine.analysis import analyse_listing, program_of
from isatool.engine.listings import gather_from_gpu
from isatool.engine.run import execute
from isatool.isa.read import read_programs
from isatool.languages.spirv.front_end import to_spirv
from isatool.report.prose.source import why_no_source_lines
from isatool.results.source_line import SourceLine
from tests.engine.test_pairing import device

pytestmark = pytest.mark.slow

OPTIONS = BuildOptions(defines={"STEP": "3", "UNUSED": "1"})
HEADER = "// A header.\nQUALIFIER float root(float x) {\n  return ROOT(x); /* Line 3. */\n}\n"
BODY = """
  float y = x[i * STEP];
#line 2
  y = root(y) * \\
      y;
  y = POWER(y); // The name of Jo's machine.
  x[i] = y;
}
"""
HEADS = {
    "k.cl": ("", "native_sqrt", "native_exp2", "kernel void k(global float *x) { uint i = get_global_id(0);"),
    "k.cu": ("__device__", "rsqrtf", "__expf", "__global__ void k(float *x) { uint i = threadIdx.x;"),
    "k.comp": (
        "", "sqrt", "exp2",
        "layout(local_size_x = 64) in; layout(binding = 0) buffer X { float x[]; };"
        "void main() { uint i = gl_GlobalInvocationID.x;",
    ),
    "k.hlsl": (
        "", "sqrt", "exp2",
        "RWStructuredBuffer<float> x; [numthreads(64, 1, 1)] void main() { uint i = WaveGetLaneIndex();",
    ),
}  # fmt: skip
LOAD, CALL, POWER, STORE = 7, 9, 11, 12


@pytest.fixture
def source_named(tmp_path):
    def make(name):
        qualifier, root, power, head = HEADS[name]
        version = "#version 450" if name == "k.comp" else ""
        defines = f"#define QUALIFIER {qualifier}\n#define ROOT {root}\n#define POWER {power}"
        text = f'{version}\n{defines}\n#include "lib/root.h"\n{head}{BODY}'
        (tmp_path / "lib").mkdir(exist_ok=True)
        (tmp_path / "lib/root.h").write_text(HEADER, newline="\r\n")
        (tmp_path / name).write_text(text, newline="\r\n")
        return tmp_path / name

    return make


def alone(source):
    return with_reference(bare_case(source, source, BuildOptions(defines={"STEP": "3"})), "left", None)


def origins(listing, pattern):
    instructions = program_of(listing).instructions
    return {(each.source_line, each.origin) for each in instructions if re.search(pattern, each.text)}


@pytest.mark.parametrize(
    ("name", "toolchain", "target", "call"),
    [
        ("k.cl", "igc-1.0", "tgl", None),
        ("k.cl", "igc-latest", "dg2", None),
        ("k.cl", "clang-latest", "navi21", CALL),
        ("k.cu", None, "sm_90", CALL),
        ("k.comp", "radv-latest", "navi31", None),
        ("k.hlsl", "radv-latest", "navi21", None),
    ],
)
def test_statements_have_their_lines(source_named, name, toolchain, target, call):
    source = source_named(name)
    plain = compile_offline(source, OPTIONS, toolchain, target)
    marked = compile_offline(source, OPTIONS, toolchain, target, source_lines=True)
    assert re.sub(r"(?m)^(//|;) (Line|File:) .*\n", "", marked.text) == plain.text
    assert marked.build == plain.build
    assert analyse_listing(marked).result.no_source_lines is None

    def own(line, text):
        return {(line, SourceLine(name, line, text))}

    assert origins(marked, r"\.sqt|_sqrt|RSQ") == {(call, SourceLine("root.h", 3, "return ROOT(x);"))}
    assert origins(marked, r"\.exp|_exp|EX2") == own(POWER, "y = POWER(y);")
    assert origins(
        marked, r"^LDG|\bLDG|(global|buffer)_load|load\.ugm.*\(32|load\.ugm.*\(16|surface read"
    ) == own(LOAD, "float y = x[i * STEP];")
    assert origins(marked, r"STG|_store|store\.|surface write") == own(STORE, "x[i] = y;")
    assert not any(each.source_line == 1 for each in program_of(marked).instructions)


@pytest.mark.parametrize(
    ("toolchain", "target", "named"),
    [("mesa-22.3", "tgl", "Mesa 22.3"), ("radv-25.0", "navi21", "RADV 25.0")],
)
def test_a_compiler_that_does_not_tell(source_named, toolchain, target, named):
    listing = compile_offline(source_named("k.comp"), OPTIONS, toolchain, target, source_lines=True)
    assert analyse_listing(listing).result.no_source_lines == "compiler"
    assert named in why_no_source_lines("compiler", listing.build)


def test_a_module_has_no_source(source_named, tmp_path):
    (tmp_path / "k.spv").write_bytes(to_spirv(source_named("k.comp"), OPTIONS))
    listing = isatool.dump(tmp_path / "k.spv", target="navi21", source_lines=True)
    assert listing.build.no_source_lines == "no-source"


@pytest.mark.parametrize(("name", "target"), [("k.cu", "sm_90"), ("k.comp", "navi21")])
def test_lines_of_other_code_are_not_used(source_named, name, target):
    source = source_named(name)
    other = compile_offline(source, replace(OPTIONS, defines={"STEP": "i"}), None, target)
    listing = OfflineCompiler(read_variant(source, OPTIONS), None, target, 60).with_source_lines(other)
    assert (listing.text, listing.build.no_source_lines) == (other.text, "other-code")


def test_a_second_build_that_fails_costs_only_the_lines(source_named):
    source = source_named("k.cu")
    plain = compile_offline(source, OPTIONS, None, "sm_90")

    def fail(_variant):
        raise CompileError("No.")

    listing = with_source_lines(read_variant(source, OPTIONS), lambda: plain, fail, trace_same_code, None)
    assert (listing.text, listing.build.no_source_lines) == (plain.text, "failed")


def test_a_header_that_renumbers_itself_gets_the_line_of_the_call(source_named):
    source = source_named("k.cu")
    (source.parent / "lib/root.h").write_text(f"\n#line 1\n{HEADER}")
    listing = compile_offline(source, OPTIONS, None, "sm_90", source_lines=True)
    assert {(line, origin.file) for line, origin in origins(listing, "RSQ")} == {(CALL, "k.cu")}


def test_the_compilers_own_routines_have_no_line(write):
    source = write("k.cu", "__global__ void k(float *x) {\n  x[0] = sqrtf(x[1]);\n}\n")
    listing = compile_offline(source, BuildOptions(), None, "sm_90", source_lines=True)
    assert origins(listing, "RET") == {(None, None)}
    assert [line for line, _ in origins(listing, "CALL")] == [2]


@pytest.mark.parametrize(
    ("name", "target", "option", "origin"),
    [
        ("k.cl", "tgl", "-gline-tables-only", (None, "root.h", 3)),
        ("k.cl", "navi21", "-gline-tables-only", (2, "k.cl", 2)),
        ("k.cu", "sm_90", "-lineinfo", (2, "k.cu", 2)),
    ],
)
def test_a_compilers_own_marks(source_named, name, target, option, origin):
    """A paste has them as the compiler numbers the lines. A build replaces them."""
    source, options = source_named(name), replace(OPTIONS, cl_options=option)
    (pasted,) = read_programs(compile_offline(source, options, None, target).text)
    roots = [each for each in pasted.instructions if re.search(r"\.sqt|_sqrt|RSQ", each.text)]
    assert {(each.source_line, each.origin.file, each.origin.line) for each in roots} == {origin}
    marked = compile_offline(source, options, None, target, source_lines=True)
    assert [line for line, _ in origins(marked, r"\.exp|_exp|EX2")] == [POWER]


@pytest.mark.parametrize(
    ("name", "vendor", "target", "reason"),
    [
        ("k.cu", NVIDIA, "sm_90", None),
        ("k.comp", AMD, "navi21", None),
        ("k.comp", NVIDIA, "navi21", "compiler"),
    ],
)
def test_a_present_gpus_listing(source_named, monkeypatch, name, vendor, target, reason):
    case = alone(source_named(name))
    live = compile_offline(case.left.source, case.left.options, None, target)
    gpus = {"left": device(case.left.api, "GPU", vendor=vendor)}
    monkeypatch.setattr(execute, "build_on_gpu", lambda *_: ({"left": live}, gpus))
    listing = gather_from_gpu(case, None, 60).listings["left"]
    assert listing.build.no_source_lines == reason
    assert [line for line, _ in origins(listing, "_exp|EX2")] == [None if reason else POWER]


def test_nvidias_opencl_driver_builds_again(source_named, monkeypatch):
    """clang stands in for the driver."""

    def build_on_gpu(case, _device, _deadline):
        side = case.left
        options = side.options.cl_options.replace("-nv-line-info", "-gline-tables-only")
        variant = read_variant(side.source, replace(side.options, cl_options=options), side.edits)
        listing = OfflineCompiler(variant, None, "navi21", 60).compile()
        return {"left": listing}, {"left": device("opencl", "H100", vendor=NVIDIA)}

    monkeypatch.setattr(execute, "build_on_gpu", build_on_gpu)
    listing = gather_from_gpu(alone(source_named("k.cl")), None, 60).listings["left"]
    assert [line for line, _ in origins(listing, "_exp")] == [POWER]


@pytest.mark.parametrize(("seed", "target"), [(0, "vega10"), (1, "navi21"), (2, "navi48")])
def test_radvs_scheduler_does_not_mix_lines_up(write, target, seed):
    """Each line has a factor of its own, in an instruction that shows which load feeds it."""
    random = Random(seed)
    factors = random.sample(range(101, 900, 2), 24)
    loads = [f"uint v{n} = x[i * {factor}u + n];" for n, factor in enumerate(factors)]
    uses = [
        f"x[n * {factor + 1000}u + i] = v{n} ^ v{random.randrange(24)} + n;"
        for n, factor in enumerate(factors)
    ]
    head = "layout(local_size_x = 64) in; layout(binding = 0) buffer X { uint n, x[]; };"
    start = "void main() { uint i = gl_GlobalInvocationID.x;"
    source = write("k.comp", "\n".join(["#version 450", head, start, *loads, *uses, "}"]))
    listing = compile_offline(source, BuildOptions(), None, target, source_lines=True)
    program = program_of(listing)
    factors_in = {}
    tied = 0
    for each in program.instructions:
        stated = {int(word, 16) for word in re.findall(r"0x([\da-f]+)", each.text)} & {*factors}
        flowing = stated.union(*(factors_in.get(register, ()) for register, _ in each.reads))
        if each.text.startswith("buffer_load") and flowing:
            assert each.source_line in (None, *(4 + factors.index(factor) for factor in flowing))
            tied += len(flowing) == 1 and each.source_line is not None
            flowing = set()
        factors_in |= {register: flowing for register, _ in each.writes}
    assert tied > len(factors) / 2
