"""Every edit of a kernel, in the order in which to try them."""

from isatool.tuning.edits.protocol import Context, Draft, Edit


def propose(draft: Draft, context: Context) -> list[Edit]:
    """Those that remedy the costliest finding come first."""
    return []
