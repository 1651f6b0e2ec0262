"""Runs a case's machine code with no GPU, for its profile and to verify it."""
