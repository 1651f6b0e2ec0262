"""The protocol that probes are written over, and each API behind it."""
