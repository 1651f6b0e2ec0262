"""Intel's real driver on the stand-in device, which accepts every command and runs none."""

import pytest

from isatool.compilers.intel.stand_in import NEVER_WAIT, stand_in
from isatool.compilers.targets import find_target
from isatool.probes.tests.streams import stream_kernel
from isatool.toolchain.components import ensure
from isatool.worker.process import Worker
from tests.probes.made_up.rig import code_of
from tests.probes.made_up.submit import submit_every_command


@pytest.mark.parametrize("name", ["tgl", "bmg"])
def test_it_takes_every_allocation_and_command_and_builds_the_kernel(name):
    target, kernel = find_target(name), stream_kernel("copy")
    environment = ensure("intel-level-zero")[0].environment() + stand_in(target) + NEVER_WAIT
    checked = environment.with_variables(ZE_ENABLE_VALIDATION_LAYER="1", ZE_ENABLE_PARAMETER_VALIDATION="1")
    with Worker(checked, "Intel's Level Zero", 120) as worker:
        device, nanoseconds_per_tick, names = worker.call(
            submit_every_command, kernel, code_of(kernel, "opencl-spirv")
        )
    assert (device.vendor_id, device.pci_id, device.pci_address) == (0x8086, target.pci_id, "0000:00:02.0")
    assert nanoseconds_per_tick == pytest.approx(1e9 / 19.2e6)
    assert len(names) == 7
