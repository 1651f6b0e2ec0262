import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import isatool
from isatool.report.markdown.syntax import as_text, fenced

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
markup = st.text("ab1 .)\n\\`*_[]<>|~$&{}#@!+-=:/(;", min_size=1)


@given(markup)
def test_any_text_comes_out_as_one_paragraph_of_that_text(text):
    tokens = GITHUB.parse(as_text(text))
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
    children = tokens[1].children if tokens else []
    assert {child.type for child in children} <= {"text"}
    assert "".join(child.content for child in children).replace("\u2060", "") == " ".join(text.split())


@given(markup)
def test_no_text_can_close_its_fence(text):
    (token,) = GITHUB.parse(fenced(text))
    assert token.content == f"{text}\n"


def test_users_text_mentions_no_one_and_links_nowhere(hostile_run):
    page = GITHUB.render(isatool.render_report(hostile_run, "markdown"))
    prose = re.sub(r"<pre>.*?</pre>", "", page, flags=re.DOTALL)
    assert "onerror" in prose
    assert not re.search(r"<(img|script|a )|@all|#1|http://", prose)


def test_the_excerpts_can_be_diffed_again(matmul_run, tmp_path):
    (tmp_path / "report.md").write_text(isatool.render_report(matmul_run.folder, "markdown"))
    again = isatool.diff(tmp_path / "report.md")
    assert (again.left.dialect, again.right.dialect) == ("iga", "mesa")
    assert again.left.unparsed_lines == again.right.unparsed_lines == []
    assert "exposed-load-latency" in [finding.id for finding in again.right.findings]
