"""Holds kernels to stated limits and to a saved baseline."""
