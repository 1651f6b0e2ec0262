"""The parts of the SASS reader."""
