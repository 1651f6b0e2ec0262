"""Many kernels under two toolchains, reported as Mesa's shader-db does."""
