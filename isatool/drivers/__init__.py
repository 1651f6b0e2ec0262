"""Bindings and pipeline creation. Imported only inside workers."""
