"""Plants small faults in right pairs of kernels, and counts how many isatool catches."""
