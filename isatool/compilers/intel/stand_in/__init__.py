"""The stand-in Intel device, with which the real drivers compile for a GPU that is not there."""

from pathlib import Path

from isatool.compilers.targets import Target, intel_target
from isatool.toolchain.environment import Environment, own_library

_LIBRARY = Path(__file__).with_name("i915.so")

NEVER_WAIT = Environment().with_variables(
    NEOReadDebugKeys="1",
    EnableNullHardware="1",
    EnableDirectSubmission="0",
    EnableTimestampWaitForQueues="0",
    EnableTimestampWaitForEvents="0",
)
"""Intel's OpenCL runtime polls memory that the GPU writes when it is done. These debug keys stop that.

With the null hardware, the runtime that comes with IGC 1.0 finds no device.
"""

ONE_BUFFER_EACH = NEVER_WAIT.with_variables(
    EnableNullHardware=None,
    CsrDispatchMode="1",
    ExperimentalSmallBufferPoolAllocator="0",
    EnableBlitterOperationsSupport="0",
    NEO_CACHE_PERSISTENT="0",
)
"""With these, Intel's OpenCL runtime submits all work to one engine, and gives each buffer its own object."""


def stand_in(model: Target) -> Environment:
    target = intel_target(model, "The stand-in device")
    numbers = (target.revision, *target.topology, target.discrete, target.has_hwconfig)
    description = " ".join([f"{target.pci_id:x}", *(str(int(number)) for number in numbers)])
    forced = {"INTEL_FORCE_PROBE": f"{target.pci_id:x}"} if target.force_probe else {}
    return Environment(preload=(own_library(_LIBRARY),)).with_variables(
        ISATOOL_STAND_IN=description, **forced
    )
