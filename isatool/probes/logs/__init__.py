"""Other benchmarks' output, read into the measurements that the probes make."""
