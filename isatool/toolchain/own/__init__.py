"""Compilers that isatool did not install: the machine's, or the user's builds.

Each family has a module of its name, with `is_in(path)`, `from_path(path)` and `from_system()`.
"""
