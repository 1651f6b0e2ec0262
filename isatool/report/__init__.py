"""`view` decides what a report says. `terminal`, `html`, `markdown` and `csv` paint it.

`issue` writes a bug's text from a view, and `lexers` colour listings in other programs.
"""
