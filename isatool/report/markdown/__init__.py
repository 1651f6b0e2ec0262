"""Painters of Markdown that GitLab and GitHub render alike."""
