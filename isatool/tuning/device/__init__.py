"""Tries variants on a present device, beside the original, which stays loaded."""
