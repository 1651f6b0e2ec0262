"""Cuts a kernel's source down while a finding, or a wrong result, remains."""
