from pathlib import Path

import pytest

from isatool.base.errors import InputError
from isatool.engine.devices import discovery
from isatool.engine.devices.discovery import DeviceAccess, Inventory, devices_in
from isatool.engine.devices.placement import choose
from isatool.toolchain import components
from isatool.toolchain.environment import Environment
from tests.engine.test_pairing import TWO_CARDS


def test_a_driver_registered_twice_is_listed_once():
    pocl = components.cpu_driver("opencl")
    (manifest,) = Path(dict(pocl.variables)["OCL_ICD_VENDORS"]).glob("*.icd")
    twice = pocl.with_variables(OCL_ICD_FILENAMES=manifest.read_text().strip())
    assert len(devices_in("opencl", twice, 60, private=True)) == 1


def test_a_broken_driver_is_reported_and_hides_no_other(monkeypatch, tmp_path):
    (tmp_path / "libvulkan.so.1").write_text("not a library")
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: Environment(library_dirs=(tmp_path,)))
    inventory = Inventory(60)
    chosen = choose(inventory, ["vulkan"], None, allow_cpu=True)
    assert inventory.found[chosen["vulkan"]].device.private
    (problem,) = inventory.problems
    assert "Vulkan" in problem


def test_a_machine_with_a_gpu_fetches_no_cpu_driver_even_for_a_typo(monkeypatch):
    def gpus(api, _deadline):
        return [
            DeviceAccess(each, Environment(), 0)
            for each in TWO_CARDS
            if (each.api, each.kind) == (api, "gpu")
        ]

    monkeypatch.setattr(discovery, "_system_devices", gpus)
    monkeypatch.setattr(components, "ensure", lambda *names: pytest.fail(f"fetched {names}"))
    assert choose(Inventory(60), ["opencl", "vulkan"], None, allow_cpu=True) == {"opencl": 0, "vulkan": 3}
    with pytest.raises(InputError, match=r"Found: RTX 4090 \(OpenCL\)"):
        choose(Inventory(60), ["opencl", "vulkan"], "4080", allow_cpu=True)
