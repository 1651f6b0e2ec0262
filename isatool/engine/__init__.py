"""The pipeline of every command: variant, build, analysis, measurement."""
