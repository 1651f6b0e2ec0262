"""Control flow and data flow: what a listing shows without a machine model."""
