"""Runs the manual. `sh` and `python` blocks are executed, a page at a time, in a folder of examples.

A `text` block after one is a part of what it prints with no GPU, with `...` for what is left out.
A `console` block needs something of the reader's own, such as a GPU or a Mesa checkout, so its isatool
commands are only parsed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

import isatool
from isatool.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    "blur.cl": """kernel void blur(global const float *x, global float *y, int n) {
  int i = get_global_id(0);
  y[i] = 0.5f * (x[i] + x[min(i + 1, n - 1)]);
}
""",
    "blur.comp": """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Sizes { int n; };
void main() {
  int i = int(gl_GlobalInvocationID.x);
  y[i] = 0.5 * (x[i] + x[min(i + 1, n - 1)]);
}
""",
}
SHORTCUTS = {
    # `uv run` has already happened: it started these tests.
    "uv run pytest": "true",
    "uv run ": "",
    # No page quotes a time, so there is no need to sample for long.
    "isatool (compare|probe(?! read)) ([^#\n]*)": r"isatool \1 \2 --max-time 0.005 ",
    # No page quotes a shrunk source, so it need not be the shortest.
    "isatool (shrink|bug) ([^#\n]*)": r"isatool \1 \2 --budget 1 ",
    # No page quotes these, and emulating the case's own size takes seconds for each build.
    "isatool (compare matmul --out run|shrink matmul|tune matmul)": r"\g<0> -D N=256",
    # A sweep runs its winner at the case's own size, which takes a CPU driver 20 s.
    "isatool sweep matmul": r"\g<0> -D N=512",
}


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


def words(text):
    return " ".join(text.split())


def has_gpu():
    return any(row.device.kind == "gpu" for row in isatool.devices().devices)


def pages_with(*languages):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, *languages)]


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("sh", "python"))
def test_the_commands_work(page, tmp_path):
    for name, text in EXAMPLES.items():
        (tmp_path / name).write_text(text)
    for folder, suffix in (("shaders", ".comp"), ("cl_kernels", ".cl")):
        (tmp_path / folder).mkdir()
        for kernel in ("matmul", "attention", "reduction"):
            shutil.copy(ROOT / folder / f"{kernel}{suffix}", tmp_path / folder)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "110"}
    printed, missing = "", []
    for block in blocks(page, "sh", "python", "text"):
        if block.info == "text":
            quoted = [words(part) for part in re.split(r"\n|\.\.\.", block.content)]
            missing += [(part, printed) for part in quoted if part not in printed]
            continue
        script = block.content
        for pattern, replacement in SHORTCUTS.items():
            script = re.sub(pattern, replacement, script)
        program = ["bash", "-eo", "pipefail"] if block.info == "sh" else [sys.executable]
        done = subprocess.run([*program, "-c", script], cwd=tmp_path, env=variables, capture_output=True)
        assert done.returncode == 0, f"line {block.map[0] + 1}: {done.stderr.decode()}"
        printed = words(done.stdout.decode())
    if missing and has_gpu():
        pytest.skip("The commands work, but the page quotes what they print with no GPU.")
    assert missing == []


def test_the_other_commands_have_real_names_and_options():
    text = "".join(block.content for page in PAGES for block in blocks(page, "console", "yaml"))
    lines = re.findall(r"(?:^|\$|\||&&|uv run) *isatool +([^\n'&]*)", text.replace("\\\n", " "), re.MULTILINE)
    assert lines
    root = get_command(app)
    for line in lines:
        command, given = root, shlex.split(line, comments=True)
        while given and given[0] in getattr(command, "commands", {}):
            command = command.commands[given.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        used = {word.partition("=")[0] for word in given[: [*given, "--"].index("--")] if word[:2] == "--"}
        assert command is not root, line
        assert used <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_hides_in_an_unmarked_block(page):
    assert not [block.content for block in blocks(page, "") if re.match(r"\$? *isatool ", block.content)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "benchmarks/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        if "://" not in link:
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.slow
def test_the_example_case_runs(tmp_path):
    for folder in ("shaders", "cl_kernels"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "case.toml").write_text(blocks(ROOT / "docs/case-file.md", "toml")[0].content)
    assert isatool.time(tmp_path / "case.toml", plan=isatool.Plan(max_seconds=0.1)).verified


def test_every_name_of_the_api_is_documented():
    names = re.findall(r" as (\w+)$", (ROOT / "isatool/__init__.pyi").read_text(), re.MULTILINE)
    page = (ROOT / "docs/json.md").read_text()
    assert names
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_architecture_names_real_places():
    table = (ROOT / "docs/architecture.md").read_text().split("| To add |")[1].split("##")[0]
    paths = re.findall(r"`(\w+/[\w/.]*)`", table)
    assert paths
    assert [path for path in paths if not (ROOT / "isatool" / path).exists()] == []
