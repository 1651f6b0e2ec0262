"""Readers of clpeak's text output, and of its XML, JSON and CSV files."""
