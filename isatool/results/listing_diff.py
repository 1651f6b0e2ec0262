"""What `diff` finds in two inputs that may each hold many kernels."""

from isatool.results.diff import Diff


class ListingDiff(Diff, kw_only=True):
    """The pair of kernels that differs most, and the rest."""

    other_pairs: list[Diff]
    left_only: list[str]
    """The names of kernels that have no partner."""
    right_only: list[str]
