"""The sentences for what the analyses found. They are made here alone, from the numbers in the results."""
