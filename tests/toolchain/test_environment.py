from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain import host
from isatool.toolchain.components import ensure
from isatool.toolchain.environment import Environment, SupportLibrary

libraries = st.builds(
    lambda soname, age: SupportLibrary(soname, (1,), (2, age), Path(f"/{soname}/{age}")),
    st.sampled_from(["libc.so.6", "libz.so.1"]),
    st.integers(36, 43),
)


@given(st.lists(libraries, max_size=6))
def test_a_sum_has_the_newest_of_each_library_in_any_order(support):
    parts = [Environment(support=(library,)) for library in support]
    total = sum(parts, Environment())
    ages = {each.soname: max(o.suite_glibc for o in support if o.soname == each.soname) for each in support}
    assert sorted((each.soname, each.suite_glibc) for each in total.support) == sorted(ages.items())
    assert total == sum(reversed(parts), Environment())
    if "libc.so.6" in ages:
        assert total.loader.parent == Path(f"/libc.so.6/{ages['libc.so.6'][1]}")


def test_inherited_variables_come_after_ours_or_are_removed():
    environment = Environment((Path("/ours"),), (Path("/a b/shim.so"),)).with_variables(GONE=None)
    assert environment.applied_to({"LD_LIBRARY_PATH": "/theirs", "GONE": "1"}) == {
        "LD_LIBRARY_PATH": "/ours:/a b:/theirs",
        "LD_PRELOAD": "shim.so",
    }


@pytest.mark.parametrize(
    ("glibc", "libtest", "private"),
    [
        ((2, 91), (1, 1), []),
        ((2, 95), (1, 2), []),
        ((2, 95), (), ["libtest.so.1"]),
        ((2, 95), (1, 0), ["libtest.so.1"]),
        ((2, 50), (1, 1), ["libtest.so.1"]),
        ((2, 49), (1, 2), ["libc.so.6"]),
    ],
)
def test_only_what_the_host_lacks_or_has_too_old_is_replaced(mirror, monkeypatch, glibc, libtest, private):
    mirror.add_mesa("trixie", "25.0.7-2", "libc6 (>= 2.50), libtest1")
    mirror.publish("trixie")
    (installation,) = ensure("mesa-25.0")
    monkeypatch.setattr(host, "glibc", lambda: glibc)
    monkeypatch.setattr(host, "library_version", lambda _soname: libtest)
    assert [library.soname for library in installation.environment().support] == private


def test_another_processor_is_refused_with_no_download(mirror, monkeypatch):
    monkeypatch.setattr(host.os, "uname", lambda: type("Uname", (), {"machine": "aarch64"}))
    monkeypatch.setattr(host, "glibc", host.glibc.__wrapped__)
    with pytest.raises(EnvironmentFailure, match="need x86-64"):
        ensure("mesa-22.3")
    assert mirror.requests == []
