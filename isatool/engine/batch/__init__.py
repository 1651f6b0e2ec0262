"""What sweep, corpus, bisect and check share: many builds, each boiled down to a row."""
