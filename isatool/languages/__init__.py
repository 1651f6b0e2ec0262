"""A folder for each source language: from a variant to the code that its API takes."""
