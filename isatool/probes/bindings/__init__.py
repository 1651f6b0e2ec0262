"""Bindings to the APIs that run only probes."""
