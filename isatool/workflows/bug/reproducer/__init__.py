"""A short C program for each side, for a maintainer who does not have isatool."""
