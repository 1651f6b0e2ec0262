"""`report` and `bug` on the folders that sweep, corpus, bisect and check save."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import isatool
from isatool import Limits

pytestmark = pytest.mark.slow


LIFO = Limits(schedulers=("lifo",))
RUNS = {
    "sweep": lambda: isatool.sweep(
        "k/rows.comp", defines={"ROWS": [4, 8]}, toolchains="mesa-25.0", out="run"
    ),
    "corpus": lambda: isatool.corpus("k", left="mesa-22.3", right="mesa-25.0", out="run"),
    "bisect": lambda: isatool.bisect("k/rows.comp", LIFO, toolchains="mesa-22.3,mesa-25.0", out="run"),
    "check": lambda: isatool.check("k", LIFO, toolchains="mesa-25.0", out="run"),
}


@pytest.mark.parametrize("kind", RUNS)
def test_report_renders_the_page_that_was_saved(cli, product, kind):
    product("k/rows.comp")
    RUNS[kind]()
    done = cli("report", "run", "--html", "run/again.html")
    assert (done.returncode, "lifo" in done.stdout) == (0, True)
    assert Path("run/again.html").read_text() == Path("run/report.html").read_text()
    markdown = cli("report", "run", "--markdown").stdout
    assert markdown == isatool.render_report("run", "markdown")
    assert "lifo" in markdown
    assert "<td>" in MarkdownIt().enable("table").render(markdown)
    assert json.loads(Path("run/run.json").read_text())["kind"] == kind
    with pytest.raises(isatool.InputError, match=f"is a run of `{kind}`"):
        isatool.bug("run")
