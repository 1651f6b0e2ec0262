"""clpeak: its text, and its XML, JSON and CSV files."""
