"""Two devices of one API with a buffer on each, for the peer probe."""
