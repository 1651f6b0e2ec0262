"""One kernel over many settings: the map, its cliffs and the best setting."""
