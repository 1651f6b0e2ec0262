"""Records an unmodified program's launches, through a layer for each API, and writes them as cases."""
