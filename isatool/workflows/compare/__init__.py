"""The main job: verify, time, dump, diff and report."""
