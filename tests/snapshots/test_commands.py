"""What the main commands print, whole, so that a change of structure cannot change it unseen.

The toolchains are those of Debian's stable releases, which keep their versions. After a change that is
meant, run `uv run pytest tests/snapshots --snapshot-update`, and read the difference.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.probes.logs.printed import FORMATS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
OLD = "--left igc-1.0 --right mesa-22.3"
COMMANDS = {
    "compare": "compare matmul --no-run --out out",
    "compare-sources": f"compare softmax.cl softmax.comp {OLD} --no-run --out out",
    "compare-amd": "compare scan --target navi21 --left clang-15.0 --right radv-22.3 --no-run --out out",
    "dump": "dump shaders/histogram.comp --toolchain mesa-22.3",
    "inspect": "inspect run/listings/right.asm",
    "inspect-source": "inspect shaders/histogram.comp --toolchain mesa-22.3",
    "diff": "diff run/listings/left.asm run/listings/right.asm",
    "sweep": "sweep matmul -D ROWS=4,8 --no-run --out out",
    "corpus": "corpus shaders --left mesa-22.3 --right mesa-25.0 --out out",
    "check": "check shaders --no-scheduler lifo --toolchain mesa-22.3 --out out",
    "bisect": "bisect shaders/matmul.comp --scheduler lifo --gone --toolchains mesa-22.3,mesa-25.0 --out out",
    "probe-read": "probe read clpeak.txt",
    "cases": "cases",
}
TEXTS = {
    "inspect-folder": "inspect shaders --toolchain mesa-22.3",
    "report-full": "report run --full",
    "report-markdown": "report run --markdown",
}
# These tell when and where a command ran.
VOLATILE = {"created", "host"}


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "shaders").mkdir()
    for name in ("histogram", "matmul", "reduction"):
        shutil.copy(ROOT / f"shaders/{name}.comp", folder / "shaders")
    for source in ("shaders/softmax.comp", "cl_kernels/softmax.cl"):
        shutil.copy(ROOT / source, folder)
    (folder / "clpeak.txt").write_text(next(iter(FORMATS.values())))
    assert run("compare matmul --no-run --out run", folder).returncode == 0
    return folder


def run(command, folder):
    shutil.rmtree(folder / "out", ignore_errors=True)
    variables = os.environ | {"COLUMNS": "110", "NO_COLOR": "1"}
    # Emulating the saved run is slow, so it is cached. A cached build's JSON has 10.0 in place of 10.
    if "--out" in command and ("--json" in command or "corpus" in command):
        variables["ISATOOL_NO_COMPILE_CACHE"] = "1"
    program = [sys.executable, "-m", "isatool", *command.split()]
    return subprocess.run(program, cwd=folder, env=variables, capture_output=True, text=True)


def portable(text, folder):
    text = text.replace(f"{folder}/", "").replace(f"{ROOT}/", "")
    return re.sub(r"(?m) +$|^\| (Date|System|isatool) \|.*\n", "", text)


def laid_out(value, indent=""):
    """A line for each field, but one for a whole list of numbers or a small object."""
    if isinstance(value, dict):
        value = {key: each for key, each in value.items() if key not in VOLATILE}
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(
        isinstance(each, dict) or (isinstance(each, list) and isinstance(value, dict)) for each in parts
    ):
        # The last digits of a float may depend on the CPU.
        return re.sub(r"\d+\.\d{7,}", lambda long: f"{float(long[0]):.6g}", json.dumps(value))
    inner = indent + " "
    if isinstance(value, dict):
        return "".join(f"\n{inner}{key}: {laid_out(each, inner)}" for key, each in value.items())
    return "".join(f"\n{inner}- {laid_out(each, inner)}" for each in value)


@pytest.mark.parametrize("name", COMMANDS)
def test_json(name, inputs, snapshot):
    done = run(f"{COMMANDS[name]} --json", inputs)
    printed = f"exit {done.returncode}{laid_out(json.loads(done.stdout))}\n"
    assert portable(printed, inputs) == snapshot(extension_class=TextFile)


@pytest.mark.parametrize("name", COMMANDS | TEXTS)
def test_text(name, inputs, snapshot):
    done = run((COMMANDS | TEXTS)[name], inputs)
    assert portable(f"exit {done.returncode}\n{done.stdout}", inputs) == snapshot(extension_class=TextFile)
