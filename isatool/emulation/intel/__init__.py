"""Runs Intel's machine code, from Gen12 to Xe3, as IGA spells it."""
