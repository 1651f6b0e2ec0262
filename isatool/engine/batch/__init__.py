"""What sweep, corpus, bisect and check share: many builds, each summarised as a row."""
