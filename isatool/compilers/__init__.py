"""Drives each vendor's compiler, from a source to a listing."""
