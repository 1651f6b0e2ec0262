import pytest

from isatool.base.progress import Progress, progress, set_progress
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.debian import mirrors, signature
from tests.toolchain.mirror import debian_in_small, new_key


@pytest.fixture
def key(monkeypatch):
    """Stands in for Debian's key, whose secret half no test has."""
    key = new_key()
    monkeypatch.setattr(signature, "PINNED_FINGERPRINTS", {key.extract_certificate().fingerprint})
    return key


@pytest.fixture
def new_mirror(key):
    started = []

    def start():
        started.append(debian_in_small(key))
        return started[-1]

    yield start
    for mirror in started:
        mirror.close()


@pytest.fixture
def mirror(new_mirror, monkeypatch, tmp_path):
    """The only mirror, for an empty cache. Even the defaults stay on loopback."""
    mirror = new_mirror()
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / "the cache"))
    monkeypatch.setenv("ISATOOL_MIRROR", mirror.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ISATOOL_MIRROR_KEY", raising=False)
    monkeypatch.setattr(mirrors, "DEFAULT_MIRROR", f"{mirror.url}-default")
    monkeypatch.setattr(mirrors, "RETIRED_SUITES", f"{mirror.url}-retired")
    return mirror


@pytest.fixture
def mirror_for_commands(mirror, monkeypatch, tmp_path):
    """Other processes keep Debian's pins, so they are given the key as a user would give it."""
    (tmp_path / "key.asc").write_text(str(mirror.key.extract_certificate()))
    monkeypatch.setenv("ISATOOL_MIRROR_KEY", str(tmp_path / "key.asc"))
    return mirror


@pytest.fixture
def cache(mirror):
    return ToolchainCache.locate()


@pytest.fixture
def said():
    messages = []
    listener, before = Progress(), progress()
    listener.say = messages.append
    set_progress(listener)
    yield messages
    set_progress(before)
