"""What the evidence of several findings shares."""

from typing import Literal

from msgspec import Struct

Range = tuple[float, float]
"""The least and the most that an estimate comes to, from data in a near cache to data in memory."""
Blame = Literal["scheduler", "register pressure", "dependences"]


class LoadGroup(Struct, kw_only=True):
    """Counted: loads of one shape. In a list, the most common shape comes first."""

    count: int
    space: str
    block: bool
    registers: int
    """How many each of them fills."""


class Tagged(Struct, kw_only=True, tag_field="kind"):
    """The tag is the finding's id. A `win` is an estimated share of the hot loop's time, from 0 to 1."""
