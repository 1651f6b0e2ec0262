"""Finding and installing compilers and drivers in private prefixes."""
