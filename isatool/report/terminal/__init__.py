"""Painters for the terminal."""
