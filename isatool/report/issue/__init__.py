"""The text of a bug, in the shape that its tracker asks for."""
