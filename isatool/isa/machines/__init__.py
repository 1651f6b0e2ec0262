"""What instructions cost, as data for each generation."""

from isatool.isa.machines import intel
from isatool.isa.machines.machine import Machine

MACHINES: dict[str, Machine] = {**intel.MACHINES}
"""By `Program.generation`."""
