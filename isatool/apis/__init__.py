"""A folder for each API that runs kernels, behind one device protocol."""
