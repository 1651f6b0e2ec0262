"""Probes of transfers, memory, compute and latency, and the rules that name what is wrong with them."""
