"""Running kernels: each API behind one small protocol."""
