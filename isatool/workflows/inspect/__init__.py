"""`inspect`: the figures and findings of one kernel, or a ranked table of a folder of them."""
