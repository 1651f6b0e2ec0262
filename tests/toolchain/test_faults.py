"""Whatever happens to an install or to the cache, the next run works or says why it cannot."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain import installer, store
from isatool.toolchain.components import ensure, installed
from isatool.toolchain.store import size_on_disk
from isatool.workflows.toolchains import install_toolchains, list_toolchains
from tests.toolchain.mirror import LIB

pytestmark = pytest.mark.slow


INSTALL = [sys.executable, "-m", "isatool", "toolchain", "install", "mesa-22.3"]
ONCE_EACH = ["libc6", "libtest1", "mesa-vulkan-drivers"]


def is_whole():
    (installation,) = ensure("mesa-22.3")
    return installation.main_file.read_bytes() == b"ANV 22.3.6-1" and installation.is_intact(thorough=True)


def test_threads_install_once(mirror):
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: is_whole(), range(6)))
    assert mirror.downloads() == ONCE_EACH


def test_the_size_is_counted_while_another_install_clears_its_work(tmp_path, monkeypatch):
    for name in ("staging/one", "staging/two", "staging/deeper/three"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"12345")
    (tmp_path / "kept").write_bytes(b"123")
    scandir = os.scandir

    def list_and_clear(folder):
        entries = list(scandir(folder))
        if Path(folder).name == "staging":
            Path(folder).rename(tmp_path.parent / f"{tmp_path.name}-cleared")
        return nullcontext(entries)

    monkeypatch.setattr(os, "scandir", list_and_clear)
    assert size_on_disk(tmp_path) == 3


def test_processes_install_once(mirror_for_commands):
    processes = [subprocess.Popen(INSTALL, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert mirror_for_commands.downloads() == ONCE_EACH


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_killed_in_the_middle_of_a_download(mirror_for_commands, cache, how):
    reached, release = threading.Event(), threading.Event()

    def stall(path, _handler):
        if "mesa-vulkan" in path and not reached.is_set():
            reached.set()
            release.wait(60)

    mirror_for_commands.intercept = stall
    # A shell that runs the tests in the background leaves SIGINT ignored.
    process = subprocess.Popen(
        INSTALL, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert reached.wait(60)
    process.send_signal(how)
    try:
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    finally:
        release.set()
    assert installed("mesa-22.3") is None
    assert all(store.is_intact(folder, thorough=True) for folder in cache.packages.iterdir())
    assert is_whole()
    assert not cache.staging.exists()


@pytest.mark.parametrize("step", ["unpack", "assemble", "record_path"])
def test_full_disk_at_each_step(mirror, monkeypatch, step):
    real = getattr(installer, step)

    def fail_after(*arguments):
        real(*arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(installer, step, fail_after)
        with pytest.raises(EnvironmentFailure, match=r"No space left.*Free some space.*ISATOOL_CACHE"):
            ensure("mesa-22.3")
    assert installed("mesa-22.3") is None
    assert is_whole()


def test_write_that_the_kernel_refuses(mirror_for_commands, cli):
    mirror_for_commands.add("bookworm", "libtest1", "2", {f"{LIB}/libtest.so.1": bytes(3 << 20)})
    mirror_for_commands.publish("bookworm")
    done = cli(*INSTALL[3:], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert (done.returncode, "File too large" in done.stderr) == (3, True)
    assert is_whole()


@pytest.mark.parametrize("folder", ["file/cache", "a:b", "$LIB"])
def test_cache_that_cannot_be_used(mirror, tmp_path, monkeypatch, folder):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / folder))
    with pytest.raises(EnvironmentFailure, match="ISATOOL_CACHE"):
        ensure("mesa-22.3")


DAMAGE = {
    "truncated library": lambda each: each.main_file.write_bytes(b"ANV"),
    "deleted library": lambda each: each.main_file.resolve().unlink(),
    "deleted link": lambda each: each.main_file.unlink(),
    "deleted packages": lambda each: shutil.rmtree(each.cache.packages),
    "deleted prefix": lambda each: shutil.rmtree(each.prefix),
    "garbled record": lambda each: (each.cache.records / "mesa-22.3.6.json").write_bytes(b'{"ver\xff'),
    "garbled contents": lambda each: (each.folders[1] / ".contents.json").write_bytes(b'{"\xff": null}'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_repaired_on_use(mirror, cache, damage):
    DAMAGE[damage](*ensure("mesa-22.3"))
    (cache.indexes / "bookworm.xz").write_bytes(b"garbled")
    assert list_toolchains().toolchains[0].status != "installed"
    assert is_whole()


def test_changed_bytes_are_repaired_by_install_and_only_that_package_comes_again(mirror, said):
    ensure("mesa-22.3")[0].main_file.write_bytes(b"ANV 22.3.6-2")
    mirror.requests.clear()
    install_toolchains(["mesa-22.3"])
    assert is_whole()
    assert mirror.downloads() == ["mesa-vulkan-drivers"]
    assert any("damaged" in message for message in said)
