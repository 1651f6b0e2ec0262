import shutil

import msgspec
import pytest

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
    return folder
