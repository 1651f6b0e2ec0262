"""The neutral instruction model, the dialects that parse into it, and machine models."""
