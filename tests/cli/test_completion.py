"""Completion, through the script that `--show-completion` prints and a real bash."""

import os
import subprocess
import sysconfig

import pytest

# Typer asks the parent process which shell it is.
PRESS_TAB = """
isatool --show-completion > "$HOME/script" && source "$HOME/script"
COMP_WORDS=(isatool "$@") COMP_CWORD=$#
function=$(complete -p isatool | sed 's/.*-F //; s/ .*//')
$function isatool
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def complete(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "matmul_mine.toml").touch()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    variables = {**os.environ, "PATH": path, "HOME": str(tmp_path)}

    def press_tab(line):
        command = ["bash", "--norc", "-c", PRESS_TAB, "bash", *line.split(" ")]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return set(done.stdout.split())

    return press_tab


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("co", {"compare", "corpus"}),
        ("compare --cl", {"--cl-options"}),
        ("compare matmul --target dg", {"dg1", "dg2"}),
        ("sweep matmul --target tgl,rem", {"tgl,rembrandt"}),
        ("compare matmul --right mesa-2", {"mesa-22.3", "mesa-25.0"}),
        ("dump k.cl --toolchain s", {"system"}),
        ("bisect matmul --toolchains igc-1.0,igc-l", {"igc-1.0,igc-latest"}),
        ("toolchain install po", {"pocl"}),
        ("probe ", {"transfer", "memory", "compute", "latency", "peer", "read"}),
        ("probe transfer ", {"transfer", "memory", "compute", "latency", "peer"}),
        ("probe read ", set()),
        ("compare ./", set()),
    ],
)
def test_bash_offers(complete, line, offered):
    assert complete(line) == offered


@pytest.mark.parametrize("command", ["compare", "time", "sweep", "bisect", "check"])
def test_bundled_cases_do_not_hide_the_users_files(complete, command):
    offered = complete(f"{command} matmul")
    assert {"matmul", "matmul_mine.toml"} <= offered
    assert all(word.startswith("matmul") for word in offered)
