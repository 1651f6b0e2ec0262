"""Finds where a condition starts or stops to hold: in a list of toolchains, or for `git bisect run`."""
