"""From source to listing, and reflection."""
