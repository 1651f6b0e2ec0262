"""Searches for the edits that make a kernel faster."""
