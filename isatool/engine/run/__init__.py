"""Verifies and times the sides of a case."""
