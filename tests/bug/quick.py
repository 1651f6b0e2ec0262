"""`bug` without its triage, for the tests of all else that it does."""

from functools import partial

from isatool.workflows.bug import run

bug = partial(run.bug, quick=True)
