"""The user's builds and the system's compilers. Real libraries are laid out as a build would leave them."""

import json
import os
import shutil

import pytest

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain import components, host
from isatool.toolchain.own import mesa as own_mesa
from isatool.toolchain.resolve import driver_environment, family_of, resolve
from isatool.workflows.dump import dump
from isatool.workflows.toolchains import list_toolchains
from tests.toolchain.loading import CREATE_INSTANCE, loaded_by


def write_manifest(path, library):
    path.parent.mkdir(parents=True, exist_ok=True)
    driver = {"library_path": str(library), "api_version": "1.3.230"}
    path.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    return path


def place(library, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(library, path)


@pytest.fixture
def anv(monkeypatch):
    """A developer's machine has the libraries that their build links."""
    packaged = resolve("mesa-22.3", "mesa")
    if packaged.environment.loader:
        pytest.skip("this host could not have built Debian 12's Mesa")
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(str(each.folder) for each in packaged.environment.support))
    return packaged.library


@pytest.mark.parametrize(
    ("built", "given"),
    [
        ("my mesa/build/src/intel/vulkan", "my mesa"),
        ("build/src/intel/vulkan", "build"),
        ("prefix/lib64", "prefix"),
        ("prefix/lib64", "prefix/share/vulkan/icd.d/bare.json"),
        ("prefix/lib64", "prefix/share/vulkan/icd.d/relative.json"),
        ("anywhere", "anywhere/libvulkan_intel.so"),
    ],
)
def test_the_loader_opens_the_users_mesa(anv, tmp_path, monkeypatch, built, given):
    library = place(anv, tmp_path / built / "libvulkan_intel.so")
    write_manifest(library.with_name("intel_icd.x86_64.json"), "/usr/local/lib/libvulkan_intel.so")
    write_manifest(tmp_path / "prefix/share/vulkan/icd.d/bare.json", library.name)
    write_manifest(tmp_path / "prefix/share/vulkan/icd.d/relative.json", f"../../../lib64/{library.name}")
    monkeypatch.chdir(tmp_path)
    toolchain = resolve(given, "mesa")
    assert (toolchain.name, toolchain.version, family_of(given)) == (str(tmp_path / given), "22.3.6", "mesa")
    assert library in loaded_by(toolchain.environment, CREATE_INSTANCE)


@pytest.mark.parametrize("name", ["mesa-22.3", "mesa-25.0", "mesa-latest"])
def test_version_read_from_a_library_is_its_packages(name):
    toolchain = resolve(name, "mesa")
    assert own_mesa.version_of(toolchain.library).partition("-")[0] == toolchain.version


def test_rebuild_at_the_same_path_is_another_compiler(anv, tmp_path):
    library = place(anv, tmp_path / "libvulkan_intel.so")
    before, state = resolve(str(tmp_path), "mesa"), library.stat()
    assert resolve(str(tmp_path), "mesa") == before
    library.write_bytes(library.read_bytes()[:-1] + b"\1")
    os.utime(library, ns=(state.st_atime_ns, state.st_mtime_ns))
    after = resolve(str(tmp_path), "mesa")
    assert after.fingerprint != before.fingerprint
    assert after.environment != before.environment


def test_source_tree_with_two_builds(anv, tmp_path):
    for build in ("debug", "release"):
        place(anv, tmp_path / build / "src/intel/vulkan/libvulkan_intel.so")
    with pytest.raises(InputError, match=r"several builds.*debug.*release"):
        resolve(str(tmp_path), "mesa")


@pytest.mark.parametrize("given", [".", "libvulkan_intel.so", "broken.json", "list.json", "other.json"])
@pytest.mark.parametrize("family", ["mesa", "igc"])
def test_path_with_no_compiler(tmp_path, given, family):
    (tmp_path / "libvulkan_intel.so").touch()
    (tmp_path / "broken.json").write_text("{")
    (tmp_path / "list.json").write_text("[]")
    write_manifest(tmp_path / "other.json", host.library_dir() / "libm.so.6")
    with pytest.raises(InputError, match="There is no x86-64"):
        resolve(str(tmp_path / given), family)


def test_system_mesa(anv, tmp_path, monkeypatch):
    library = place(anv, tmp_path / "lib/libvulkan_intel.so")
    write_manifest(tmp_path / "vulkan/icd.d/intel_icd.i686.json", tmp_path / "lib32/libvulkan_intel.so")
    write_manifest(tmp_path / "vulkan/icd.d/intel_icd.x86_64.json", library)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert library in loaded_by(resolve("system", "mesa").environment, CREATE_INSTANCE)
    assert library in loaded_by(components.system_vulkan_loader(), CREATE_INSTANCE)
    assert ("system", "22.3.6") in [(entry.name, entry.version) for entry in list_toolchains().toolchains]


def test_machine_with_no_vulkan_driver_downloads_no_loader(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path))
    monkeypatch.setattr(components, "_MOUNTED_NVIDIA_MANIFEST", tmp_path / "absent.json")
    assert components.system_vulkan_loader() is None
    with pytest.raises(EnvironmentFailure, match="Use mesa-latest"):
        resolve("system", "mesa")
    assert mirror.requests == []


def test_hosts_loader_is_used_when_it_is_new_enough(mirror, monkeypatch):
    monkeypatch.setattr(host, "library_version", lambda _soname: (1, 3, 275))
    assert components.vulkan_loader().library_dirs == ()
    assert mirror.requests == []


def test_container_with_nothing_but_a_mounted_nvidia_driver(tmp_path, monkeypatch):
    # Lavapipe's manifest stands in for NVIDIA's, in a place where no loader looks.
    lavapipe = components.ensure("lavapipe")[0]
    mounted = write_manifest(tmp_path / "mounted/nvidia_icd.json", lavapipe.main_file)
    monkeypatch.setattr(components, "_MOUNTED_NVIDIA_MANIFEST", mounted)
    monkeypatch.setattr(components, "system_manifests", list)
    monkeypatch.setattr(host, "library_version", lambda _soname: ())
    environment = components.system_vulkan_loader() + lavapipe.environment().with_variables(
        VK_DRIVER_FILES=None
    )
    loaded = loaded_by(environment, f"{CREATE_INSTANCE}; import ctypes; ctypes.CDLL('libEGL.so.1')")
    private = {
        path.name.partition(".")[0] for path in loaded if path.is_relative_to(lavapipe.cache.folder.resolve())
    }
    assert private >= {"libvulkan", "libvulkan_lvp", "libEGL", "libGLdispatch"}


def test_igc_build_alone_is_driven_by_a_packaged_ocloc(tmp_path):
    packaged = resolve("igc-latest", "igc")
    built = (packaged.library.parent / "libigc.so.2").resolve()
    library = place(built, tmp_path / "IGC/Release/libigc.so.2.99.1+0")
    library.with_name("libigc.so.2").symlink_to(library.name)
    toolchain = resolve(str(tmp_path), "igc")
    assert (toolchain.version, toolchain.library, family_of(str(tmp_path))) == (
        "2.99.1",
        packaged.library,
        "igc",
    )
    assert library in loaded_by(toolchain.environment, "import ctypes; ctypes.CDLL('libigc.so.2')")
    os.utime(library)
    assert resolve(str(tmp_path), "igc").fingerprint != toolchain.fingerprint


def test_an_igc_1_build_that_states_no_version_compiles(tmp_path):
    built = (resolve("igc-1.0", "igc").library.parent / "libigc.so.1").resolve()
    place(built, tmp_path / "IGC/Release/libigc.so.1")
    source = tmp_path / "k.cl"
    source.write_text("kernel void k(global float *x) { *x = sqrt(*x); }")
    own, packaged = (dump(source, toolchain=name) for name in (str(tmp_path), "igc-1.0"))
    assert own.build.version.startswith("build ")
    assert "math.sqt" in own.text
    assert own.simd_width == packaged.simd_width


@pytest.mark.parametrize("name", ["igc-1.0", "igc-latest"])
def test_system_ocloc_is_paired_with_the_igc_that_it_opens(name, tmp_path, monkeypatch):
    folders = {each: resolve(each, "igc").library.parent for each in ("igc-1.0", "igc-latest")}
    for library in (folders[name] / "libocloc.so", *(next(f.glob("libigc.so.?")) for f in folders.values())):
        (tmp_path / library.name).symlink_to(library)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    toolchain = resolve("system", "igc")
    assert (toolchain.version == resolve("igc-latest", "igc").version) == (name == "igc-latest")
    assert driver_environment(toolchain) is None
