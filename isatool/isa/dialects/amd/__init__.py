"""The parts of the AMDGCN reader."""
