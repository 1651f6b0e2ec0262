"""Causes in how data moves."""
