import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.components import ensure, installed
from isatool.toolchain.resolve import family_of, resolve, resolve_all
from isatool.workflows.toolchains import install_toolchains, list_toolchains, remove_toolchains
from tests.toolchain.mirror import LIB


def test_installs_only_the_libraries_that_are_loaded(mirror):
    toolchain = resolve("mesa-22.3", "mesa")
    assert (toolchain.name, toolchain.version) == ("mesa-22.3", "22.3.6")
    assert toolchain.library.read_bytes() == b"ANV 22.3.6-1"
    assert mirror.downloads() == ["libc6", "libtest1", "mesa-vulkan-drivers"]


def test_manifest_does_not_lead_to_the_hosts_driver(mirror):
    variables = resolve("mesa-22.3", "mesa").environment.applied_to({"VK_LOADER_DRIVERS_SELECT": "*nvidia*"})
    manifest = Path(variables["VK_DRIVER_FILES"])
    library = manifest.parent / json.loads(manifest.read_text())["ICD"]["library_path"]
    assert library.read_bytes() == b"ANV 22.3.6-1"
    assert "VK_LOADER_DRIVERS_SELECT" not in variables


def test_sizes_are_said_once_and_before_any_package_comes(mirror, said):
    mirror.intercept = lambda path, _: (
        said.append("package") if "keyring" not in path and "pool" in path else None
    )
    resolve_all([("mesa-22.3", "mesa"), ("mesa-25.0", "mesa")], also=["lavapipe"])
    (announcement,) = [message for message in said if message.startswith("Downloading")]
    assert said.index(announcement) < said.index("package")
    assert all(name in announcement for name in ("mesa-22.3.6 (", "mesa-25.0.7 (", "lavapipe ("))


def test_packages_are_shared_and_stay_while_one_user_does(mirror):
    ensure("mesa-22.3")
    ensure("lavapipe")
    assert mirror.downloads() == ["libc6", "libllvm15", "libtest1", "mesa-vulkan-drivers"]
    assert remove_toolchains(["mesa-22.3"]).removed == ["mesa-22.3.6"]
    assert installed("mesa-22.3") is None
    assert installed("lavapipe").main_file.read_bytes() == b"lavapipe"
    assert remove_toolchains(None).removed == ["lavapipe"]
    assert list_toolchains().size_bytes == 0


def test_warm_path_uses_no_network_and_no_heavy_import(mirror):
    resolve("mesa-latest", "mesa")
    mirror.requests.clear()
    code = "from isatool.toolchain.resolve import *; resolve('mesa-latest', 'mesa')"
    code += "; import sys; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"requests", "pysequoia", "debian", "rich", "filelock", "tarfile", "numpy"} & set(
        modules.split()
    )
    assert mirror.requests == []


def test_latest_moves_only_on_install_and_old_names_still_resolve(mirror):
    first = resolve("mesa-latest", "mesa")
    mirror.add_mesa("sid", "26.3.1-1")
    mirror.publish("sid")
    assert resolve("mesa-latest", "mesa") == first
    install_toolchains(["mesa-latest"])
    newest = resolve("mesa-latest", "mesa")
    assert (first.name, newest.name) == ("mesa-26.2", "mesa-26.3")
    assert newest.fingerprint != first.fingerprint
    assert resolve(first.name, "mesa") == first
    listed = {entry.name: entry.version for entry in list_toolchains().toolchains}
    assert (listed["mesa-latest"], listed["mesa-26.2.6"]) == ("26.3.1", "26.2.6")


@pytest.mark.parametrize(
    ("name", "version"),
    [("mesa-26.1", "26.1.6"), ("mesa-26.2", "26.2.6"), ("mesa-25.0.7", "25.0.7"), (" Mesa-22.3\r", "22.3.6")],
)
def test_a_recorded_name_is_found_in_whichever_suite_has_it(mirror, name, version):
    assert resolve(name, "mesa").version == version


def test_backports_take_from_the_release_what_it_can_give(mirror):
    mirror.add("trixie-backports", "libtest1", "1.7-1~bpo13+1", {f"{LIB}/libtest.so.1": b"new"})
    mirror.add("trixie-backports", "libc6", "2.99-1~bpo13+1", {f"{LIB}/libc.so.6": b"new"})
    mirror.add_mesa("trixie-backports", "26.1.6-1~bpo13+1", "libc6 (>= 2.17), libtest1 (>= 1.5)")
    mirror.publish("trixie-backports")
    packages = ensure("mesa-26.1")[0].record.packages
    assert {name.rpartition("_")[0] for name in packages} > {"libc6_2.91", "libtest1_1.7"}


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("mesa-26.0", "26.1.6"), ("mesa-24.3", "25.0"), ("mesa-22.3.1", "22.3"), ("mesa-26.20", "26.2.6")],
)
def test_a_version_that_is_gone_names_the_nearest(mirror, name, nearest):
    with pytest.raises(EnvironmentFailure, match=f"The nearest is mesa-{nearest}. "):
        resolve(name, "mesa")


def test_latest_comes_from_the_next_suite_while_sid_is_broken(mirror, said):
    mirror.add_mesa("sid", "26.3.0-1", "libc6, libtest2")
    mirror.publish("sid")
    assert resolve("mesa-latest", "mesa").version == "26.1.6"
    assert any("needs libtest2" in message for message in said)


def test_a_skipped_dependency_is_fetched_once_a_release_links_it(mirror):
    mirror.add_mesa("sid", "26.3.0-1", links="\0libLLVM-15.so.1\0")
    mirror.publish("sid")
    assert resolve("mesa-latest", "mesa").library.with_name("libLLVM-15.so.1").read_bytes() == b"LLVM"


def test_a_copied_cache_works_with_no_mirror(mirror, cache, tmp_path, monkeypatch):
    resolve("mesa-latest", "mesa")
    shutil.move(cache.folder.parent, tmp_path / "moved")
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / "moved"))
    mirror.files.clear()
    assert resolve("mesa-latest", "mesa").library.read_bytes() == b"ANV 26.2.6-1"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mesa25.0", "Did you mean 'mesa-25.0'"),
        ("mesa", "no toolchain called"),
        ("", "no toolchain called"),
        ("x" * 5000, "no toolchain called"),
        ("igc-1.0", "Vulkan shaders"),
        ("pocl", "Vulkan shaders"),
        ("./nowhere", "does not exist"),
        ("~nobody-here/mesa", "does not exist"),
    ],
    ids=range(8),
)
def test_bad_names_are_refused_with_no_download(mirror, name, message):
    with pytest.raises(InputError, match=message):
        resolve(name, "mesa")
    assert mirror.requests == []


def test_family_of_a_name():
    assert [family_of(name) for name in ("mesa-25.0", "igc-latest", "system")] == ["mesa", "igc", None]


def test_commands(mirror_for_commands, cli):
    done = cli("toolchain", "install", "mesa-latest", "--json")
    assert "Downloading" in done.stderr
    (entry,) = json.loads(done.stdout)["toolchains"]
    assert (entry["version"], entry["status"], entry["source"]) == ("26.2.6", "installed", "sid")
    rows = [line.split()[:3] for line in cli("toolchain", "list").stdout.splitlines()]
    assert ["mesa-latest", "26.2.6", "installed"] in rows
    assert json.loads(cli("toolchain", "remove", "mesa-latest", "--json").stdout)["removed"] == [
        "mesa-26.2.6"
    ]
    assert cli("toolchain", "remove", "mesa-latest").returncode == 2
    assert cli("toolchain", "install").returncode == 2
    assert cli("toolchain", "install", "mesa-3.1").returncode == 3
