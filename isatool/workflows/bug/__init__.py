"""From a saved run to an issue text and an archive that are ready to file."""
