"""The painter for spreadsheets."""
