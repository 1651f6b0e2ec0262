"""The ways in which a source can be made shorter. None of them compiles anything."""
