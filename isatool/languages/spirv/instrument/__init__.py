"""Copies of a kernel that are changed to find out whether its result can be trusted. None is timed."""
