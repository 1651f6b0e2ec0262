"""One self-contained page that works offline."""
