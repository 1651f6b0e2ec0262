"""Finds devices, and chooses where a case runs."""
