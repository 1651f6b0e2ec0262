"""Pygments lexers for kernels' sources, and for each dialect. The dialects' are entry points."""
