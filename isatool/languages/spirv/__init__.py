"""Reading a SPIR-V module: what a compute shader takes, and what it needs of a device."""
