"""Which views are probed, on a machine that is not here."""

from types import SimpleNamespace

import pytest

from isatool.probes.selection import choose_accesses
from tests.engine.test_pairing import radeons


@pytest.mark.parametrize("address", [None, "03"])
def test_a_card_is_not_probed_beside_the_graphics_of_its_processor(address):
    found = [SimpleNamespace(device=each) for each in radeons(address)]
    inventory = SimpleNamespace(found=found, add_system_drivers=lambda _apis: None)
    names = [view.device.name for view in choose_accesses(inventory, "gfx1100", ["opencl", "vulkan"])]
    assert len(names) == 2
    assert "NAVI31" in names[1]
