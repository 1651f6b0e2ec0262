"""What to build and run: the case file, buffer contents and result checking."""
