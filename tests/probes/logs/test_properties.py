import re
from contextlib import suppress

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from isatool.base.errors import InputError
from isatool.probes.compare import compare_runs
from isatool.probes.logs.read import read_log
from tests.probes.logs.printed import FORMATS, clpeak

logs = st.sampled_from(list(FORMATS.values()))
prefixes = st.sampled_from(
    [
        "",
        "> ",
        "> > ",
        "    ",
        "[  12.345678] ",
        "2025-03-01T10:20:30.1234567Z ",
        "12:00:01 INFO ",
        "gpu-1 | ",
        "# ",
    ]
)
prose = st.lists(
    st.sampled_from(["Hello: any news?", "```", "", "It reads 1.50 GB/s (slow).", "$ uname -a", "Try: 2"])
)
ALL_LINES = [line for text in FORMATS.values() for line in text.splitlines()]


def values(text):
    """By line."""
    with suppress(InputError):
        return {each.line: each.value for each in read_log(text, "log").measurements if each.value}
    return {}


def facts(run):
    return [(each.test, each.value, each.unit, each.counts, each.setup) for each in run.measurements]


@given(logs, prefixes, prose, prose, st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_a_paste_reads_like_the_log(text, prefix, before, after, line_end):
    paste = "".join(prefix + line + line_end for line in [*before, *text.splitlines(), *after])
    run, plain = read_log(paste, "log"), read_log(text, "log")
    assert facts(run) == facts(plain)
    assert [each.name for each in run.devices] == [each.name for each in plain.devices]
    for each in run.measurements:
        assert f"{each.value:g}"[:4] in paste.split("\n")[each.line - 1]


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_at_any_character_never_changes_a_value(name):
    text = FORMATS[name]
    whole = values(text)
    assert any(values(text[:end]) for end in range(len(text)))
    for end in range(len(text)):
        for line, value in values(text[:end]).items():
            assert value == pytest.approx(whole[line], abs=0.01), text[:end]


@pytest.mark.parametrize("name", FORMATS)
def test_a_lost_beginning_never_changes_what_a_row_is(name):
    lines = FORMATS[name].splitlines(keepends=True)
    whole = {(each.test, each.value) for each in read_log(FORMATS[name], "log").measurements}
    read = []
    for start in range(len(lines)):
        with suppress(InputError):
            read.append(
                {(each.test, each.value) for each in read_log("".join(lines[start:]), "log").measurements}
            )
    assert read[0] == whole
    assert all(rows <= whole for rows in read)


@given(st.lists(logs, min_size=1, max_size=4))
def test_logs_one_after_another_read_as_each_does_alone(texts):
    run = read_log("\n".join(texts), "log")
    assert facts(run) == [fact for text in texts for fact in facts(read_log(text, "log"))]
    assert len(run.devices) == len(texts)


@given(
    logs,
    st.lists(st.tuples(st.sampled_from(ALL_LINES), st.integers(0, 120), st.text(max_size=4)), max_size=30),
)
def test_damaged_text_gives_results_or_a_message(whole, pieces):
    text = "".join(f"{line[:at]}{noise}{line[at:]}\n" for line, at, noise in pieces)
    # A whole log in front gives the damaged lines a reader, so most are read and not refused.
    try:
        run = read_log(f"{whole}\n{text}", "log")
    except InputError:
        reject()
    assert run.measurements
    for each in run.measurements:
        assert (each.value is not None) == (each.status == "ok") == (each.reason is None)
    changes = {test.change for pair in compare_runs(run, run).devices for test in pair.tests}
    assert changes <= {"similar", "no-result"}


@given(st.floats(0.01, 100), st.floats(0.01, 100))
def test_swapping_the_sides_swaps_the_verdicts(first, second):
    left, right = (read_log(clpeak(read=each), "log") for each in (first, second))
    forth, back = (compare_runs(*sides).devices[0].tests[4] for sides in ((left, right), (right, left)))
    assert forth.ratio * back.ratio == pytest.approx(1)
    assert {forth.change, back.change} in ({"similar"}, {"better", "worse"})


marks = st.sampled_from(["{}", "**{}**", "**_{}_**", "__{}__", "*{}*", "`{}`", "<b>{}</b>", "### **{}**"])


@given(
    st.sampled_from([text for name, text in FORMATS.items() if not re.search("xml|json|csv", name, re.I)]),
    st.data(),
)
def test_markdown_typed_into_a_log_changes_no_row(text, data):
    def marked(line):
        words = line.strip()
        return line.replace(words, data.draw(marks).format(words)) if words else line

    typed = "".join(marked(line) + "\n" for line in text.splitlines())
    assert facts(read_log(typed, "log")) == facts(read_log(text, "log"))
