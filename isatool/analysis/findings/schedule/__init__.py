"""Causes in the order of the instructions, and in the choice of their registers."""
