"""Causes in the instructions that a result takes."""
