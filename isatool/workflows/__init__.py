"""The jobs that users ask for: the Python API."""
