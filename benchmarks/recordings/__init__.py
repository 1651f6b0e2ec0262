"""Real programs' kernels, recorded from packages. None of what is recorded is committed."""
