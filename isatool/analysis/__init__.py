"""Analyses over the neutral model. None of them names a vendor."""
