import difflib
import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isatool.isa.pieces import pieces_of
from isatool.isa.read import read_programs
from isatool.report.prose.instruction import explain
from tests.isa.listings import CLASSIC, DOTTED, IGA, SAME_PROGRAM, body_of, meaning, program_of

each_syntax = pytest.mark.parametrize("text", SAME_PROGRAM.values(), ids=SAME_PROGRAM)

PREFIXES = [
    "> ",
    ">> > ",
    "\t",
    "+",
    "- ",
    "[  812.004211] ",
    "[0x00150] ",
    "0x00000040: ",
    "/* [0040]  */ ",
    "01 00 60 00 08 16 40 20 ",
    "2026-03-01T10:20:30.123Z ",
    "2026-03-01T10:20:30.123456Z 01E ",
    "10:20:30 INFO ",
    "Mar  1 10:20:30 lab game[412]: ",
    "03-01 10:20:30.123  412  415 I MESA    : ",
    "E/MESA    (  412): ",
    "MESA: info: ",
    "runner-1  | ",
    "   412\t",
    "out/log.txt:412:",
]
CHANGES = {
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "squeezed": lambda text: re.sub(" +", " ", text),
    "entities": html.escape,
    "html": lambda text: f"<pre><code>{html.escape(text)}</code></pre>",
    "colours": lambda text: re.sub(r"(mad|mov)", "\x1b[1;31m\\1\x1b[0m", text),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "fenced": lambda text: f"It is slow:\n\n```asm\n{text}```\n\nAny idea why the mad on g20 waits?\n",
    "wrapped": lambda text: re.sub(r" (0x04205[eE]03|\{[^}]*\$2\.src)", "\n\\1", text),
    "interleaved": lambda text: re.sub(r"(.*mad.*\n)", "\\1[warn] frame 3 took too long\n", text),
}


def assert_same(changed, text):
    found, expected = program_of(changed), program_of(text)
    assert meaning(found) == meaning(expected)
    assert (found.reported, found.name, found.fragment) == (
        expected.reported,
        expected.name,
        expected.fragment,
    )


@each_syntax
@pytest.mark.parametrize("prefix", PREFIXES)
def test_prefixes(text, prefix):
    for listing in (text, body_of(text)):
        assert_same("".join(prefix + line for line in listing.splitlines(keepends=True)), listing)


@each_syntax
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_ways_of_saving(text, change):
    assert_same(change(text), text)


def test_a_jump_in_addresses_is_a_gap():
    text = "".join(f"[{address:#07x}] mov (8|M0) r2.0<1>:d 0:w\n" for address in (0x10, 0x20, 0x28, 0x60))
    assert [each.after_gap for each in program_of(text).instructions] == [False, False, False, True]


def test_lines_are_those_of_the_text():
    send = program_of("a\x0cb\n\n" + CLASSIC).instructions[3]
    assert (send.line, send.last_line) == (15, 16)


@each_syntax
@pytest.mark.parametrize(
    "mark", ["...", "[...]", "…", "// ... more of the same", "<snip>", "(40 lines omitted)"]
)
def test_elisions(text, mark):
    program = program_of(re.sub(r".*mad.*", mark, text))
    assert [each.opcode for each in program.instructions if each.after_gap] == ["add"]
    assert (program.fragment, program.unparsed_lines) == (True, [])


@each_syntax
@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line.replace("mad", "mud"),
        lambda line: line.replace("mad", "m@d"),
        lambda line: line[: line.index("-")],
        lambda line: line.replace("2.1", "2.1:smile:"),
        lambda line: line.replace("20", "999"),
        lambda line: line + " {" * 3,
        lambda line: line + " r1" * 1000,
    ],
)
def test_a_garbled_line_is_listed(text, damage):
    lines = text.splitlines()
    (at,) = (index for index, line in enumerate(lines) if "mad" in line)
    lines[at] = damage(lines[at])
    program = program_of("\n".join(lines))
    assert program.unparsed_lines == [at + 1]
    assert [each.opcode for each in program.instructions if each.after_gap] == ["add"]


@pytest.mark.parametrize(
    "between", ["", "After:\n", "...and now:\n", "and with my patch it is\n", "```\n```\n"]
)
@pytest.mark.parametrize("first", SAME_PROGRAM.values(), ids=SAME_PROGRAM)
@each_syntax
def test_two_programs(first, text, between):
    expected = meaning(program_of(text))
    assert [meaning(each) for each in read_programs(first + between + text)] == [expected] * 2
    if between:
        assert [meaning(each) for each in read_programs(body_of(first) + between + body_of(text))] == [
            expected
        ] * 2


@each_syntax
def test_a_unified_diff_is_two_programs(text):
    edited = text.replace("-4", "-8").replace("700 cycles", "900 cycles")
    patch = "".join(difflib.unified_diff(text.splitlines(True), edited.splitlines(True), "a", "b", n=99))
    before, after = read_programs(patch)
    assert (meaning(before), meaning(after)) == (meaning(program_of(text)), meaning(program_of(edited)))
    assert after.reported == program_of(edited).reported


@pytest.mark.parametrize(
    "text",
    [
        "",
        "nop\n",
        "We add (16) more rows, and send(8) them.\nif (4) is the size, then wait n0 more",
        "if (1) x;\nwhile (1) spin\nmad(16) is slow\nmov (8) is fine",
        "    con 32    %5 = iadd %3, %4 (0x10)\n    mov (M1, 16) V0040(0,0)<1> V0039(0,0)<1;1,0>",
        CLASSIC.splitlines()[1],
    ],
)
def test_no_program_in_other_text(text):
    assert read_programs(text) == []


@settings(max_examples=400)
@given(st.sampled_from([CLASSIC, DOTTED, IGA]), st.data())
def test_any_damage_is_survived(text, data):
    for _ in range(data.draw(st.integers(1, 6))):
        start = data.draw(st.integers(0, len(text)))
        insert = data.draw(st.text("0123456789rgaf.,;:<>(){}[]|$@-x \n²", max_size=4))
        text = text[:start] + insert + text[start + data.draw(st.integers(0, 6)) :]
    for program in read_programs(text):
        assert not {each.line for each in program.instructions} & set(program.unparsed_lines)
        for each in program.instructions:
            assert len(dict(each.reads)) == len(each.reads)
            assert all(0 <= target < len(program.instructions) for target in each.targets)
            assert "".join(piece.text for piece in pieces_of(each, program.dialect)) == each.text
            assert explain(each, program.dialect)
