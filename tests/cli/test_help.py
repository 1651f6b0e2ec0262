import os
import pkgutil
import re
from importlib.metadata import version

from isatool.cli import commands


def test_every_command_is_listed_on_one_line_of_80_columns(cli):
    text = cli("--help", env={**os.environ, "COLUMNS": "80", "NO_COLOR": "1"}).stdout
    panels = text[text.index("Compare two kernels") :]
    # A summary that wraps leaves a row with no name.
    names = re.findall(r"^[│|] (\S*)", panels, re.MULTILINE)
    assert names[0] == "compare"
    assert sorted(names) == sorted(module.name for module in pkgutil.iter_modules(commands.__path__))


def test_the_version_is_that_of_the_package(cli):
    done = cli("--version")
    assert (done.returncode, done.stdout) == (0, f"isatool {version('isatool')}\n")
