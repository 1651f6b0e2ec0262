import json

import pytest

from isatool.toolchain import host
from isatool.toolchain.components import ensure
from isatool.workflows.doctor import doctor

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_system_drivers(tmp_path, monkeypatch):
    (tmp_path / "none").mkdir()
    for variable in ("VK_DRIVER_FILES", "OCL_ICD_VENDORS"):
        monkeypatch.setenv(variable, str(tmp_path / "none"))


def statuses(diagnosis):
    return {check.name: check.status for check in diagnosis.checks}


def test_real_compilers_and_drivers_work_even_with_no_mirror(new_mirror, monkeypatch, cli):
    ensure("shaderc", "pocl", "lavapipe", "mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0", "igc-latest")
    monkeypatch.setenv("ISATOOL_MIRROR", f"{new_mirror().url}-absent")
    done = cli("doctor", "--json")
    found = {check["name"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 0, done.stdout
    assert {
        found[name] for name in ("shaderc", "mesa-22.3", "mesa-latest", "igc-1.0", "igc-latest", "run")
    } == {"ok"}
    assert (found["mirror"], found["timing"]) == ("warning", "warning")


def test_empty_cache_is_no_failure_and_stays_empty(mirror, cache):
    diagnosis = doctor()
    assert diagnosis.ok
    assert {statuses(diagnosis)[name] for name in ("shaderc", "mesa-22.3", "igc-latest", "run")} == {
        "missing"
    }
    assert "isatool toolchain install pocl lavapipe" in [check.fix for check in diagnosis.checks]
    assert mirror.requests == ["dists/trixie/InRelease"]
    assert not cache.folder.exists()


def test_empty_cache_with_no_mirror_fails(mirror, cli):
    mirror.close()
    done = cli("doctor")
    assert done.returncode == 3
    assert ["failed", "mirror"] in [line.split()[:2] for line in done.stdout.splitlines()]


@pytest.fixture
def real_shaderc():
    return ensure("shaderc")[0]


def test_compiler_that_is_installed_but_does_not_load_fails(real_shaderc, mirror, cache):
    real = real_shaderc
    ensure("mesa-22.3")
    for folder in real.folders:
        (cache.folder / folder.relative_to(real.cache.folder)).symlink_to(folder)
    (cache.records / "shaderc.json").write_bytes((real.cache.records / "shaderc.json").read_bytes())
    found = statuses(doctor())
    assert (found["cache"], found["shaderc"], found["mesa-22.3"]) == ("ok", "ok", "failed")


def test_damage_is_reported_and_not_repaired(mirror):
    (installation,) = ensure("mesa-22.3")
    installation.main_file.write_bytes(b"ANV 22.3.6-2")
    (check,) = (check for check in doctor().checks if check.name == "cache")
    assert (check.status, check.fix) == ("failed", "isatool toolchain install mesa-22.3.6")
    assert not installation.is_intact(thorough=True)


def test_gpus_that_the_kernel_shows_and_no_driver_serves(mirror, tmp_path, monkeypatch):
    for node in ("renderD128", "renderD129"):
        (tmp_path / node / "device").mkdir(parents=True)
        (tmp_path / node / "device/vendor").write_text("0x8086\n")
    (tmp_path / "none/renderD128").touch()
    monkeypatch.setattr(host, "SYSFS", tmp_path)
    monkeypatch.setattr(host, "DEVICE_FILES", tmp_path / "none")
    opencl, vulkan, absent = (check.fix for check in doctor().checks if check.name == "GPU")
    assert "intel-opencl-icd" in opencl
    assert "mesa-vulkan-drivers" in vulkan
    assert "--device /dev/dri" in absent
