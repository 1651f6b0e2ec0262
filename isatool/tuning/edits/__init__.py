"""The edits that a search can try. Each is one module with a `propose`."""
