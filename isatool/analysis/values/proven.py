"""The results of the analysis of values. Whatever is not proven is left out."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from isatool.analysis.flow.control_flow import Region


class Address(NamedTuple):
    """Where a message goes: `base`, plus `offset`, plus each lane's own part."""

    base: Hashable
    """Two messages in one pass of a loop have equal bases if each lane's addresses are a constant apart."""
    offset: int
    lanes: tuple[int, ...] | None
    """The distance in bytes of each lane that may take part from the first of them."""
    step: int | None
    """How far it moves in a pass of the innermost loop around it. It is 0 if it stays, or has no loop."""
    spread_lanes: int = 0
    """If `lanes` is not known: so many of the first are evenly spaced, by a value known only at run time."""
    has_halves: bool = False
    """True for AMD's accesses of two places in local memory. The address is that of the first."""


@dataclass(frozen=True, kw_only=True)
class Proven:
    """Instructions are named by their index."""

    addresses: Mapping[int, Address] = field(default_factory=dict)
    active_lanes: Mapping[int, int] = field(default_factory=dict)
    """The most lanes that run an instruction, where a test of the lane's number leaves some out."""
    trip_counts: Mapping[Region, int] = field(default_factory=dict)
    """How often the middle of a loop is reached, each time that the loop is entered."""
    sides: Mapping[Region, Mapping[Hashable, Hashable]] = field(default_factory=dict)
    """For each loop, the branches before it that may split a thread's lanes, and the side that it is on."""
    assumes_whole_rows: bool = False
    """True if the workgroup's size is not known, and a thread's lanes are taken to differ only in x."""
