"""Pygments lexers for each dialect, registered as entry points."""
