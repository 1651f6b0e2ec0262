"""Starting, reusing and ending the processes that drivers live in."""
