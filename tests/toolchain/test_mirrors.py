import shutil

import pytest

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.components import ensure
from isatool.toolchain.debian import mirrors

MESA = "pool/bookworm/mesa-vulkan-drivers_22.3.6-1.deb"
needs_apt = pytest.mark.skipif(not shutil.which("apt-config"), reason="apt reads its own settings")


@pytest.fixture
def apt(mirror, tmp_path, monkeypatch):
    """An empty /etc/apt, and no setting of our own."""
    folder = tmp_path / "apt"
    (folder / "sources.list.d").mkdir(parents=True)
    (tmp_path / "apt.conf").write_text(f'Dir::Etc "{folder}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.delenv("ISATOOL_MIRROR")
    return folder


def version():
    return ensure("mesa-22.3")[0].record.version


def test_proxy_with_an_index_whose_package_has_left_the_archive(mirror):
    stale = {path: body for path, body in mirror.files.items() if path.startswith("dists/")}
    mirror.add_mesa("bookworm", "22.3.7-1")
    mirror.publish("bookworm")

    def proxy(path, handler):
        return path in stale and "Cache-Control" not in handler.headers and handler.answer(stale[path])

    mirror.intercept = proxy
    assert version() == "22.3.7"
    assert MESA in mirror.requests


def test_index_kept_from_an_earlier_install_is_used_only_while_it_is_current(mirror):
    ensure("mesa-22.3")
    mirror.add_mesa("bookworm", "22.3.7-1")
    mirror.publish("bookworm")
    assert ensure("lavapipe")[0].record.version == "22.3.7"
    mirror.requests.clear()
    ensure("mesa-22.3.7")
    assert not [path for path in mirror.requests if "binary-amd64" in path]


@pytest.mark.parametrize(
    "fault", [lambda h: h.answer(b"x" * 99, cut_at=9), lambda h: h.send_error(503) or True]
)
def test_one_failed_download_is_tried_again(mirror, fault):
    mirror.intercept = lambda path, handler: (
        mirror.requests.count(path) == 1 and path == MESA and fault(handler)
    )
    assert version() == "22.3.6"


def test_next_mirror_serves_what_the_first_lacks(mirror, new_mirror, monkeypatch):
    del mirror.files[MESA]
    with pytest.raises(EnvironmentFailure, match=r"404.*ISATOOL_MIRROR"):
        version()
    monkeypatch.setenv("ISATOOL_MIRROR", f"{mirror.url} {new_mirror().url}/")
    assert version() == "22.3.6"


def test_retired_suites_are_asked_for_only_when_a_mirror_has_dropped_them(
    mirror, new_mirror, apt, monkeypatch
):
    retired = new_mirror()
    monkeypatch.setattr(mirrors, "DEFAULT_MIRROR", mirror.url)
    monkeypatch.setattr(mirrors, "RETIRED_SUITES", retired.url)
    ensure("mesa-25.0")
    assert retired.requests == []
    del mirror.files["dists/bookworm/InRelease"]
    assert version() == "22.3.6"
    assert MESA in retired.requests


def test_a_named_mirror_that_has_dropped_a_suite_says_where_it_went(mirror, new_mirror, monkeypatch):
    del mirror.files["dists/bookworm/InRelease"]
    with pytest.raises(EnvironmentFailure, match=f"ISATOOL_MIRROR.*{mirrors.RETIRED_SUITES}"):
        version()
    monkeypatch.setenv("ISATOOL_MIRROR", f"{mirror.url} {new_mirror().url}")
    assert version() == "22.3.6"


@pytest.mark.parametrize(("suffix", "detached"), [(".gz", False), (".bz2", True), ("", True)])
def test_other_forms_of_a_repository(mirror, suffix, detached):
    del mirror.files["dists/bookworm/main/binary-amd64/Packages.xz"]
    mirror.publish("bookworm", suffix=suffix, detached=detached)
    assert version() == "22.3.6"


@pytest.mark.parametrize("file", ["Release", "Release.gpg"])
def test_a_detached_signature_must_fit(mirror, file):
    mirror.publish("bookworm", detached=True)
    path = f"dists/bookworm/{file}"
    mirror.files[path] = b"Label: changed\n" + mirror.files[path] * (file == "Release")
    with pytest.raises(EnvironmentFailure, match="not signed"):
        version()


def test_virtual_packages_and_pre_depends_are_followed(mirror):
    mirror.add_mesa("bookworm", "22.3.6-2", "libc6, libany, libabi (>= 2)")
    for name, provides in {
        "liba": "libany-more, libabi",
        "libb": "libabi (= 1)",
        "libc": "libabi (= 2)",
    }.items():
        mirror.add("bookworm", name, "3", {}, Provides=provides)
    mirror.add("bookworm", "libd", "1", {}, **{"Provides": "x, libany", "Pre-Depends": "libtest1"})
    mirror.publish("bookworm")
    version()
    assert mirror.downloads() == ["libc", "libc6", "libd", "libtest1", "mesa-vulkan-drivers"]


def test_offline_names_the_cause_and_the_fix_but_no_password(mirror, monkeypatch):
    mirror.close()
    monkeypatch.setenv("ISATOOL_MIRROR", mirror.url.replace("//", "//me:secret@"))
    with pytest.raises(
        EnvironmentFailure, match=r"(?s)mesa-22\.3.*Connection refused.*ISATOOL_MIRROR"
    ) as caught:
        version()
    assert "secret" not in str(caught.value)


def test_setting_that_is_no_address(mirror, monkeypatch):
    monkeypatch.setenv("ISATOOL_MIRROR", "/srv/debian")
    with pytest.raises(InputError, match="ISATOOL_MIRROR"):
        version()


@needs_apt
def test_apts_mirror_is_reached_through_apts_proxy(mirror, new_mirror, apt, monkeypatch):
    proxy = new_mirror()
    (apt / "sources.list").write_text(f"deb {mirror.url} bookworm main\n")
    (apt / "apt.conf").write_text(
        f'Acquire {{ http {{ Proxy "{proxy.url.removesuffix("/debian")}"; }}; }};\n'
    )
    assert version() == "22.3.6"
    assert (MESA in proxy.requests, mirror.requests) == (True, [])


@needs_apt
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_debians_sources_are_taken(apt, newline):
    lines = """# deb http://commented.invalid/debian bookworm main
deb-src http://source.invalid/debian bookworm main
deb [ arch=amd64 ] http://one.invalid/debian/ trixie contrib main # ours
deb http://ubuntu.invalid/ubuntu noble main
deb http://security.invalid/debian-security bookworm-security main
deb [signed-by=/etc/vendor.gpg] http://vendor.invalid/debian bookworm main
deb http://browser.invalid/deb stable main
deb cdrom:[Debian]/ bookworm main
"""
    paragraphs = f"""Types: deb deb-src
# a comment
URIs: https://two.invalid/mirror mirror+file://{apt}/mirrors
Suites: bookworm bookworm-updates
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg

Enabled: no
Types: deb
URIs: http://disabled.invalid/debian
Suites: sid
Components: main
"""
    (apt / "sources.list").write_text(lines, newline=newline)
    (apt / "sources.list.d/debian.sources").write_text(paragraphs, newline=newline)
    (apt / "mirrors").write_text("http://three.invalid/debian\tpriority:1\n")
    expected = ["http://one.invalid/debian", "https://two.invalid/mirror", "http://three.invalid/debian"]
    assert mirrors.configured_mirrors().urls == [*expected, mirrors.DEFAULT_MIRROR]


def test_machine_with_no_apt_gets_the_default(apt, monkeypatch):
    monkeypatch.setenv("PATH", str(apt))
    assert mirrors.configured_mirrors().urls == [mirrors.DEFAULT_MIRROR]


def test_proxy_settings():
    settings = {
        "acquire::http::proxy": "http://proxy.invalid",
        "acquire::http::proxy::near.invalid": "DIRECT",
    }
    assert mirrors.apt_proxies(settings | {"acquire::https::proxy": "http://other.invalid"}) == {
        "http": "http://proxy.invalid",
        "https": "http://other.invalid",
        "http://near.invalid": "",
        "https://near.invalid": "",
    }
