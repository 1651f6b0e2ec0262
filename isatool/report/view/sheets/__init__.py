"""The one view of a table of builds, which the terminal, HTML and CSV only paint."""
