"""Nothing is installed unless a pinned key vouches for it, and no package writes outside its folder."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.components import ensure
from isatool.toolchain.debian.unpack import unpack
from tests.toolchain.mirror import Link, make_deb, new_key

RELEASE, INDEX = "dists/bookworm/InRelease", "dists/bookworm/main/binary-amd64/Packages.xz"


def refused(cache, message):
    with pytest.raises(EnvironmentFailure, match=message):
        ensure("mesa-22.3")
    return not any(cache.records.iterdir()) and not any(cache.packages.glob("mesa*"))


def test_changed_package(mirror, cache):
    path = "pool/bookworm/mesa-vulkan-drivers_22.3.6-1.deb"
    mirror.files[path] = mirror.files[path].replace(b"2.0\n", b"2.1\n")
    assert refused(cache, "its hash")


def test_package_longer_than_the_index_says(mirror, cache):
    mirror.files["pool/bookworm/mesa-vulkan-drivers_22.3.6-1.deb"] += bytes(100_000)
    assert refused(cache, "is larger")


def test_changed_index(mirror, cache):
    mirror.files[INDEX] = mirror.files[INDEX][::-1]
    assert refused(cache, "its hash")


def test_changed_release(mirror, cache):
    mirror.files[RELEASE] = mirror.files[RELEASE].replace(b"Hash: yes", b"Hash: no")
    assert refused(cache, "not signed")


def test_unsigned_release(mirror, cache):
    mirror.files[RELEASE] = mirror.files[RELEASE].split(b"\n\n", 1)[1].split(b"-----BEGIN")[0]
    assert refused(cache, "not signed")


def test_unsigned_text_before_a_signed_release(mirror, cache):
    signed = mirror.files[RELEASE]
    mirror.add_mesa("bookworm", "22.3.7-1")
    mirror.publish("bookworm")
    unsigned = mirror.files[RELEASE].split(b"\n\n", 1)[1].split(b"-----BEGIN")[0]
    mirror.files[RELEASE] = unsigned + b"\n" + signed
    assert refused(cache, "not signed")


def test_a_key_does_not_become_trusted_by_being_in_the_keyring_that_it_signs(mirror, cache, key):
    stranger = new_key()
    for suite in ("bookworm", "trixie"):
        mirror.add_keyring(suite, key, stranger)
        mirror.publish(suite, stranger)
    assert refused(cache, "not signed")


def test_another_suites_release(mirror, cache):
    mirror.files[RELEASE] = mirror.files["dists/trixie/InRelease"]
    assert refused(cache, "another suite.*bookworm")


@pytest.mark.parametrize("page", [b"", b"<html>Please sign in</html>", b"\xff\x00" * 50, b"SHA256: x\n"])
def test_a_page_in_place_of_the_release(mirror, cache, page):
    mirror.files[RELEASE] = page
    assert refused(cache, "answered.*bookworm")


def test_keyring_that_holds_no_keys(mirror, cache):
    for suite in ("bookworm", "trixie"):
        mirror.add(suite, "debian-archive-keyring", "2", {"debian-archive-keyring.gpg": b"not keys"})
        mirror.publish(suite)
    assert refused(cache, "not signed")


def test_keys_two_rotations_newer_than_the_pins(mirror, key):
    second, third = new_key(), new_key()
    mirror.add_keyring("trixie", key, second)
    mirror.publish("trixie")
    for suite, signer in (("forky", second), ("sid", third)):
        mirror.add_keyring(suite, second, third)
        mirror.publish(suite, signer)
    assert ensure("mesa-latest")[0].record.suite == "sid"


def test_mirror_with_its_own_key(mirror, tmp_path, monkeypatch):
    own = new_key()
    mirror.publish("bookworm", own)
    monkeypatch.setenv("ISATOOL_MIRROR_KEY", str(tmp_path / "key.asc"))
    for contents in ("", "not a key"):
        (tmp_path / "key.asc").write_text(contents)
        with pytest.raises(InputError, match="ISATOOL_MIRROR_KEY"):
            ensure("mesa-22.3")
    (tmp_path / "key.asc").write_text(str(own.extract_certificate()))
    assert ensure("mesa-22.3")[0].record.version == "22.3.6"


def test_expired_release_is_used_and_said(mirror, said):
    mirror.publish("sid", extra="Valid-Until: Fri, 06 Nov 2020 08:08:01 UTC\n")
    ensure("mesa-latest")
    assert any("sid expired on 2020-11-06" in message for message in said)


@pytest.mark.parametrize(
    "files", [{"../outside": b"x"}, {"up": Link("..")}, {"up": Link(".."), "up/outside": b"x"}], ids=str
)
def test_package_that_reaches_outside(tmp_path, files):
    with pytest.raises(EnvironmentFailure, match="cannot be unpacked"):
        unpack(make_deb(files), "test", tmp_path / "package")
    assert [path.name for path in tmp_path.iterdir()] == ["package"]


def test_links_to_the_host_and_documentation_are_left_out(tmp_path):
    files = {"host": Link(str(tmp_path)), "usr/share/doc/a/README": b"", "usr/share/doc/a/copyright": b""}
    unpack(make_deb(files), "test", tmp_path / "package")
    assert [path.name for path in tmp_path.rglob("*") if path.is_symlink() or path.is_file()] == ["copyright"]


paths = st.lists(st.sampled_from(["a", "b", ".", ".."]), min_size=1, max_size=3).map("/".join)


def test_no_package_writes_outside_its_folder(tmp_path_factory):
    accepted = []

    @given(st.lists(st.tuples(paths, st.just(b"x") | paths.map(Link)), max_size=5))
    def attempt(files):
        root = tmp_path_factory.mktemp("unpack")
        folder = root / "one/two/three/package"
        folder.parent.mkdir(parents=True)
        with suppress(EnvironmentFailure, OSError):
            unpack(make_deb(files), "test", folder)
            accepted.append(files)
        assert all(path.is_relative_to(folder) or path in folder.parents for path in root.rglob("*"))

    attempt()
    assert any(accepted)
