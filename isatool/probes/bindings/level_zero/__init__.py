"""As much of Level Zero as the probes need, through the machine's own loader."""
