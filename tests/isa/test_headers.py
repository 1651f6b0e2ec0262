import re
from random import Random

import pytest

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.read import read_programs
from isatool.isa.source_marks import NOWHERE, Origin, mark_of
from isatool.results.program import UNKNOWN_LAUNCH, KnownLaunch, Reported
from isatool.results.source_line import SourceLine
from tests.isa.listings import CLASSIC, DOTTED, IGA, SAME_PROGRAM, body_of, program_of


def test_mesa_statistics():
    program = program_of(CLASSIC.replace("0:0 spills", "3:7 spills"))
    assert (program.name, program.simd_width, program.fragment) == ("compute shader 0badcafe", 16, False)
    assert program.reported == Reported(
        instructions=9,
        sends=2,
        cycles=700,
        spills=3,
        fills=7,
        scheduler="none",
        schedulers_passed_over=["top-down", "non-lifo"],
    )


@pytest.mark.parametrize(
    ("generation", "mode", "passed_over"),
    [
        ("gen12", "top-down", []),
        ("gen12", "non-lifo", ["top-down"]),
        ("gen12", "lifo", ["top-down", "non-lifo", "none"]),
        ("gen12", "post", None),
        ("xe3", "non-lifo", []),
        ("xe3", "none", ["latency-sensitive", "top-down", "non-lifo"]),
    ],
)
def test_schedulers_passed_over(generation, mode, passed_over):
    program = program_of(DOTTED.replace("mode none", f"mode {mode}"), generation)
    assert program.reported.schedulers_passed_over == passed_over


def test_igc_statistics():
    text = IGA.replace("numGRF=128", "numGRF=256").replace("//.instCount", "//.spill size 640\n//.instCount")
    program = program_of(text)
    assert (program.name, program.simd_width, program.register_limit) == ("accumulate", 16, 256)
    assert program.reported == Reported(instructions=10, spill_bytes=640, bank_conflicts=3)


def test_igc_names_the_tokens_of_a_thread():
    program = program_of(re.sub("numGRF=128.*", "numGRF=256, numAcc=8, numSWSB=32", IGA))
    assert (program.tokens, analyse_as_stated(program).model.machine.tokens) == (32, 32)


@pytest.mark.parametrize(
    ("used", "given", "threads"),
    [(32, 32, 10), (96, 96, 10), (97, 128, 8), (129, 160, 6), (192, 192, 5), (193, 256, 4), (256, 256, 4)],
)
def test_a_thread_on_xe3_gets_the_next_size_of_register_file(used, given, threads):
    program = program_of(re.sub(r"GRF registers: \d+", f"GRF registers: {used}", DOTTED), "xe3")
    assert (program.register_limit, analyse_as_stated(program).cost.threads) == (given, threads)


def test_with_no_count_in_the_header_only_a_whole_program_shows_its_size_on_xe3():
    whole, excerpt = (program_of(text, "xe3") for text in (CLASSIC, body_of(CLASSIC)))
    assert (whole.register_limit, excerpt.register_limit) == (128, 256)


def test_the_text_comes_before_hints():
    (stated,) = read_programs(IGA, "xe2", "hinted")
    (silent,) = read_programs(CLASSIC, "xe2", "hinted")
    assert (stated.generation, stated.name) == ("gen12", "accumulate")
    assert (silent.generation, silent.name, silent.generation_inferred) == ("xe2", "hinted", False)


def test_workgroup_from_the_nir_above():
    nir = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 16, 4, 1\nshared_size: 2048\nimpl main {\n}\n"
    first, second = read_programs(nir + CLASSIC + CLASSIC)
    assert first.stated_launch == KnownLaunch(workgroup_size=(16, 4, 1), local_memory_bytes=2048)
    assert second.stated_launch == UNKNOWN_LAUNCH


def test_source_lines():
    text = IGA.replace("_0_004:", "_0_004:\n// Line 12:  sum += a[i];").replace(
        "_0_005:", "// Line 14: }\n_0_005:"
    )
    assert [each.source_line for each in program_of(text).instructions] == [None, *[12] * 6, *[14] * 3]


def test_a_source_line_does_not_reach_across_a_gap():
    add = "IADD3 R4, R2, R2, RZ ;"
    text = "\n".join(["// File: k.cl", "// Line 3", add, "...", add, "// Line 5 of a.h", add])
    places = [(each.source_line, each.origin and each.origin.file) for each in program_of(text).instructions]
    assert places == [(3, "k.cl"), (None, None), (None, "a.h")]


@pytest.mark.parametrize("seed", range(3))
def test_marks_are_read_as_they_were_written(seed):
    random = Random(seed)
    words = [
        "x",
        ": ",
        " of ",
        ", called at line 4",
        "Used 9 registers",
        "...",
        '"',
        ";",
        "[ 3] ",
        ".loc 1 2",
    ]

    def origin():
        text = " ".join("".join(["y", *random.choices(words, k=3)]).split())
        line, call = random.randrange(1, 9), random.choice([None, 1, 2])
        own, included = SourceLine("k.cu", line, text), SourceLine("a of b.h", line, text)
        return random.choice([NOWHERE, Origin(line, own), Origin(call, included)])

    origins = [origin() for _ in range(100)]
    code = "".join(f"// {mark_of(each, 'k.cu')}\nIADD3 R4, R2, R2, RZ ;\n" for each in origins)
    program = program_of(f"// File: k.cu\n{code}")
    assert [(each.source_line, each.origin) for each in program.instructions] == origins
    assert program.reported.registers is None


@pytest.mark.parametrize("text", SAME_PROGRAM.values(), ids=SAME_PROGRAM)
def test_what_makes_a_fragment(text):
    lines = text.splitlines()
    headless = program_of(body_of(text))
    assert (headless.fragment, headless.simd_width, headless.reported.instructions) == (True, 16, None)
    assert program_of("\n".join(lines[:-6])).fragment
    assert program_of("\n".join(line for line in lines if "mad" not in line)).fragment
    assert not program_of(text).fragment


@pytest.mark.parametrize(
    ("text", "generation"),
    [
        ("mov(8) g2<1>D 0D { align1 1Q };", None),
        ("mad(8) g2<1>F g3<4,4,1>F g4<4,4,1>F g5<4,4,1>F { align16 1Q };", "gen9"),
        ("mov(8) g2<1>D 0D { align1 1Q @1 };", "gen12"),
        ("mov(8) g2<1>D 0D { align1 1Q I@1 };", "xe-hpg"),
        ("mov(32) g2<1>D 0D { align1 I@1 };", "xe2"),
        ("mov (1) r2.9:d 0:d {I@1}", "xe2"),
        ("load.ugm.d32.a64 (16|M0) r8:2 [r2:4]", "xe-hpg"),
        ("load.ugm.d32.a64 (16|M0) r8:1 [r2:2]", "xe2"),
        ("(W) mov (1) s0:uq 0x0000000000000b0a:uq {I@1}", "xe3"),
    ],
)
def test_generation_from_the_instructions(text, generation):
    program = program_of(text)
    assert (program.generation, program.generation_inferred) == (generation, True)


def test_an_excerpt_does_not_take_the_gpu_of_the_dump_above():
    programs = read_programs(IGA + "and on the newer card:\nload.ugm.d32.a64 (16|M0) r8:1 [r2:2]\n")
    assert [each.generation for each in programs] == ["gen12", "xe2"]
