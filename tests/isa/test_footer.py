"""The comment with which `dump` ends a listing."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.isa.footer import Footer, with_footer
from isatool.isa.read import read_programs
from isatool.results.program import UNKNOWN_LAUNCH, KnownLaunch
from tests.isa.listings import CLASSIC, DOTTED, IGA, meaning

SASS = "Function : f\n/*0000*/ MOV R1, R2 ;\n/*0010*/ EXIT ;"
AMD = "BB0:\nv_mov_b32 v0, v1\ns_endpgm\n"
TEXTS = [(CLASSIC, "xe-hpg"), (DOTTED, "xe2"), (IGA, "gen12"), (SASS, "sm_90"), (AMD, "gfx1030")]
SIZES = st.integers(1, 1024)
LAUNCHES = st.builds(
    KnownLaunch,
    workgroup_size=st.none() | st.tuples(SIZES, SIZES, SIZES),
    local_memory_bytes=st.none() | st.integers(0, 1 << 18),
)
FOOTER = Footer("xe-hpg", KnownLaunch(workgroup_size=(8, 2, 1), local_memory_bytes=64))


def header(program):
    return repr(replace(program, instructions=[], stated_launch=UNKNOWN_LAUNCH))


@given(st.sampled_from(TEXTS), LAUNCHES)
def test_it_gives_the_launch_and_the_generation_and_changes_nothing_else(sample, launch):
    text, generation = sample
    (plain,), (read,) = (
        read_programs(text, generation),
        read_programs(with_footer(text, Footer(generation, launch))),
    )
    assert (read.stated_launch, header(read), meaning(read)) == (launch, header(plain), meaning(plain))
    assert [each.line for each in read.instructions] == [each.line for each in plain.instructions]


@pytest.mark.parametrize(("text", "mark"), [(CLASSIC, "// "), (SASS, "// "), (AMD, "; ")])
def test_it_is_one_comment_of_the_dialect(text, mark):
    *lines, last = with_footer(text, FOOTER).splitlines()
    assert (lines, last[: len(mark)]) == (text.splitlines(), mark)


@pytest.mark.parametrize("prefix", ["", "> "])
def test_it_holds_only_for_the_program_above_it(prefix):
    text = CLASSIC + with_footer(CLASSIC, FOOTER) + CLASSIC
    programs = read_programs("\n".join(prefix + line for line in text.split("\n")))
    assert [each.stated_launch for each in programs] == [UNKNOWN_LAUNCH, FOOTER.launch, UNKNOWN_LAUNCH]


def test_the_generation_that_the_user_names_comes_first():
    assert read_programs(with_footer(CLASSIC, FOOTER), "gen12")[0].generation == "gen12"


@pytest.mark.parametrize(
    ("old", "new"), [("8x2x1", "0x2x1"), ("64 bytes", "-1 bytes"), ("8x2x1", "9" * 5000)]
)
def test_a_damaged_one_leaves_the_launch_unknown(old, new):
    *lines, last = with_footer(CLASSIC, FOOTER).splitlines()
    (program,) = read_programs("\n".join([*lines, last.replace(old, new)]))
    assert (program.stated_launch, program.unparsed_lines) == (UNKNOWN_LAUNCH, [])
