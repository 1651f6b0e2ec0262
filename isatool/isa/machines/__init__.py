"""What instructions cost, as data for each generation."""

from isatool.isa.machines import amd, intel, nvidia
from isatool.isa.machines.machine import Chip, Machine

MACHINES: dict[str, Machine] = {**intel.MACHINES, **nvidia.MACHINES, **amd.MACHINES}
"""By `Program.generation`."""
CHIPS: dict[str, Chip] = {**intel.CHIPS}
"""By the name of a target or a device, where that tells more than its generation."""
