"""What instructions cost, as data for each generation."""

from isatool.isa.machines import amd, intel, nvidia
from isatool.isa.machines.machine import Machine

MACHINES: dict[str, Machine] = {**intel.MACHINES, **nvidia.MACHINES, **amd.MACHINES}
"""By `Program.generation`."""
