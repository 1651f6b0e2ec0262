"""The evidence of findings on how data moves. Traffic is emulated with a profile, and else proven."""

from typing import Literal

from isatool.results.evidence.common import Tagged

AccessKind = Literal["load", "store", "access"]


class Spills(Tagged, kw_only=True, tag="spills"):
    """Counted in the listing. All are 0 if the compiler reports spills that cannot be picked out."""

    spills: int
    fills: int
    in_hot_loop: int


class UncoalescedAccess(Tagged, kw_only=True, tag="uncoalesced-access"):
    access: AccessKind
    messages: int
    lines: float
    """The mean for one request, like the next."""
    fewest_lines: float
    lane_stride: int | None
    """The bytes between neighbouring lanes of the worst message, where that is proven."""
    assumes_stride: bool = False
    """True if lanes are a run-time value apart, which is taken to be a line or more."""
    assumes_rows: bool = False
    """True if the workgroup's size is not known, and a thread's lanes are taken to differ only in x."""


class LocalBankConflicts(Tagged, kw_only=True, tag="local-bank-conflicts"):
    access: AccessKind
    messages: int
    passes: float
    """The mean for one request, like the next."""
    fewest_passes: float
    lane_stride: int | None
    banks: int
    assumes_rows: bool = False


class NarrowAccess(Tagged, kw_only=True, tag="narrow-access"):
    access: AccessKind
    is_local: bool
    messages: int
    merged: int | None = None
    """How many messages would do. None if the adjacent data belongs to other lanes."""
    bytes: int
    """For each lane, in the messages that run most, like the next."""
    wide_bytes: int
    others: int = 0
    """Messages of other sizes that could be merged too."""
    assumes_alignment: bool = False


class RedundantAccess(Tagged, kw_only=True, tag="redundant-access"):
    loads: int
    stores: int
    repeats: int | None
    """How often the worst access is made for once. None if its loop's trip count is not known."""
    may_alias: bool
    """True if there are stores among them, which the compiler may be unable to tell from these addresses."""


class PrivateArray(Tagged, kw_only=True, tag="private-array"):
    loads: int
    stores: int
    in_hot_loop: int
    is_indirect: bool = False
    """True if the array is in registers, and the stores are indirect moves."""


class AtomicContention(Tagged, kw_only=True, tag="atomic-contention"):
    is_local: bool
    lanes: float
    """The mean for one request, like the next."""
    addresses: float
    busiest: int | None
    """The updates of all threads that meet at one place, if workgroups could combine them first."""
    tries: float | None
    """The mean passes of a loop around a compare-and-swap."""


MemoryEvidence = (
    Spills
    | UncoalescedAccess
    | LocalBankConflicts
    | NarrowAccess
    | RedundantAccess
    | PrivateArray
    | AtomicContention
)
