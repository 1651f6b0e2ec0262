"""One view of a run, and the painters of that view."""
