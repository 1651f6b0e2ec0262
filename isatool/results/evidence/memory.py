"""The evidence of findings on how data moves."""

from isatool.results.evidence.common import Tagged


class Spills(Tagged, kw_only=True, tag="spills"):
    """Counted in the listing. All are 0 if the compiler reports spills that cannot be picked out."""

    spills: int
    fills: int
    in_hot_loop: int
    to_private_arrays: int


MemoryEvidence = Spills
