"""Measures an NVIDIA GPU's constants for the cost model."""
