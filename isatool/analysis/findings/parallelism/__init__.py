"""Causes that leave lanes, threads or cores idle."""
