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
    """Each lane's distance in bytes from the first lane's address."""
    step: int | None
    """How far it moves in a pass of the innermost loop around it. It is 0 if it stays, or has no loop."""


@dataclass(frozen=True, kw_only=True)
class Proven:
    """Instructions are named by their index."""

    addresses: Mapping[int, Address] = field(default_factory=dict)
    active_lanes: Mapping[int, int] = field(default_factory=dict)
    """The most lanes that run an instruction, where a test of the lane's number leaves some out."""
    trip_counts: Mapping[Region, int] = field(default_factory=dict)
