"""Saves the listings of all that an unmodified program compiles."""
