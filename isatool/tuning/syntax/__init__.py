"""A kernel's source, parsed, and changes to its text that keep the rest byte for byte."""
