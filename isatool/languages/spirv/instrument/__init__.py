"""Instrumented copies of a shader, which show whether its result can be trusted. None is timed."""
