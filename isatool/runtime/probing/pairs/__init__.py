"""Two devices of one API with a buffer on each, for the peer probe."""

MODULES = {"level-zero": "level_zero", "xrt": "xrt", "opencl": "opencl"}
