import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

CASE = """format = 1
[left]
source = "k.cl"
%s
[launch]
items = 1
[arguments]
y = { type = "int32", shape = 1, expect = 1 }
"""


@pytest.fixture
def write_case(tmp_path):
    """One OpenCL work-item, which is to write 1."""

    def write(body="y[0] = 1;", head="", settings="", folder=tmp_path):
        folder.mkdir(exist_ok=True)
        (folder / "k.cl").write_text(f"{head}\nkernel void k(global volatile int *y) {{ {body} }}")
        (folder / "k.toml").write_text(CASE % settings)
        return folder / "k.toml"

    return write


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of the commands that a test starts."""
    folder = tmp_path / "temporary files"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def processes(scratch):
    """Those that use that folder, with what each has loaded and written."""

    def find():
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.fsencode(scratch) in (process / "environ").read_bytes():
                    log = process / "fd/2"
                    written = log.read_bytes() if log.is_file() else b""
                    found[int(process.name)] = (process / "maps").read_bytes() + written
            except OSError:
                continue
        return found

    return find


@pytest.fixture
def start(tmp_path, scratch):
    """Starts Python as a terminal would: a shell's background job has SIGINT ignored."""
    started = []

    def reset_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def popen(*arguments):
        command = [sys.executable, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, preexec_fn=reset_signals, **pipes))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def until():
    def wait(condition):
        for _ in range(1200):
            if value := condition():
                return value
            time.sleep(0.05)
        raise AssertionError("It never happened.")

    return wait


@pytest.fixture
def in_namespace(tmp_path):
    """Runs a script where it may mount file systems. `isatool` is the command under test."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    trial = ["sh", "-c", f"{' '.join(unshare)} mount -t tmpfs none ."]
    if subprocess.run(trial, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("This machine allows no user namespaces.")

    def run(script):
        command = [*unshare, "sh", "-c", f'isatool() {{ "$0" -m isatool "$@"; }}; {script}', sys.executable]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run
