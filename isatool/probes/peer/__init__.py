"""Copies from one device to another, and whether they really go straight there."""

from isatool.probes.peer.plan import tests

__all__ = ["tests"]
