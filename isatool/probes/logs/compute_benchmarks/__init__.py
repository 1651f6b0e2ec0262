"""Intel's compute-benchmarks: its table, its CSV and its list of failures."""
