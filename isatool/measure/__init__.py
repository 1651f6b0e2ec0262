"""Sampling, stopping and statistics. Takes numbers and knows no API."""
