"""What can be proven of a program's values from its listing alone."""
