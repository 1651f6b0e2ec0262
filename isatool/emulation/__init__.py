"""Runs machine code in numpy. The modules here are the core, and each ISA has a folder."""
