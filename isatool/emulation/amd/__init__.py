"""What AMD's integer instructions compute. The analysis of values uses it; whole kernels are not emulated."""
