"""Guesses a case file from the kernels that it is for."""
