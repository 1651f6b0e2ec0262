"""What a SPIR-V module does, and changes to it that keep the meaning of its ids."""
