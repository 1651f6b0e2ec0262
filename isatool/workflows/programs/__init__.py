"""The commands that run an unmodified program: `record` and `capture`."""
