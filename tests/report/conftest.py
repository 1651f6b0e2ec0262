import os
import shutil
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import sync_playwright

import isatool
from isatool.base.run_folder import seal
from isatool.results.encoding import to_json
from isatool.results.saved_run import load_run

HOSTILE = (
    '</script><img src=x onerror="document.title=1">[bold]@all #1 | `x` **b** \x1b[2J $x$ http://a.example'
)


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def hostile_run(matmul_run, tmp_path_factory):
    """A run in which every text that a user or a compiler supplies is markup."""
    folder = shutil.copytree(matmul_run.folder, tmp_path_factory.mktemp("hostile") / "run")
    run = load_run(folder)
    run.name = run.summary = run.right.pattern = run.findings[0].message = run.findings[0].title = HOSTILE
    left = run.sides["left"]
    left.build = msgspec.structs.replace(left.build, entry=HOSTILE, defines={"NAME": HOSTILE})
    (folder / "run.json").write_bytes(to_json(run))
    listing = folder / left.files.listing
    listing.write_text(listing.read_text().replace("// $", "// </script><img src=x> ``` $"))
    for name in (left.files.source, *left.files.intermediates):
        (folder / name).write_text(f"// {HOSTILE}\n</pre></code><img src=x>")
    seal(folder)
    return folder


@pytest.fixture(scope="module")
def tab():
    """One tab serves a module, since a new one costs as much as the report that it shows."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        yield page, faults


@pytest.fixture
def open_page(tab):
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")

    def open_it(file, fragment=""):
        page.goto(Path(file).absolute().as_uri() + fragment)
        return page

    yield open_it
    if page.url.startswith("file:"):
        page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    page.mouse.move(0, 0)
    page.mouse.up()
    assert faults == []


@pytest.fixture
def report(matmul_run):
    return Path(matmul_run.folder, "report.html")


@pytest.fixture
def wide_load(matmul_run):
    return next(load for load in matmul_run.right.loads if load.space == "local" and load.distance == 0)


@pytest.fixture(scope="session")
def long_report(tmp_path_factory):
    """Two sides of 5,000 instructions, in which line n holds the number n."""
    folder = tmp_path_factory.mktemp("long")
    lines = (f"add(8) g{2 + n % 90}<1>F g{2 + n % 7}<8,8,1>F {n}F {{ align1 1Q }};" for n in range(1, 5001))
    (folder / "long.txt").write_text("\n".join(lines))
    isatool.diff(folder / "long.txt", folder / "long.txt", html=folder / "long.html")
    return folder / "long.html"
