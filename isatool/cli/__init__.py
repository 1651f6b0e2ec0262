"""Thin Typer commands over the workflows."""
