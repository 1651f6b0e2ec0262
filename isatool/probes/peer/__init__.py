"""Copies from one device to another, and whether they really go straight there."""
