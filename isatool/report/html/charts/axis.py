"""Maps values to positions, and picks round values to label."""

from math import ceil, floor, log10
from typing import NamedTuple


class Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, about: int = 6) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / about
        if rough <= 0:
            return [(self.at(self.low), f"{self.low:,g}")]
        power = floor(log10(rough))
        step = next(factor * 10.0**power for factor in (1, 2, 5, 10) if factor * 10.0**power >= rough)
        decimals = max(0, -floor(log10(step)))
        values = (index * step for index in range(ceil(self.low / step), floor(self.high / step) + 1))
        return [(self.at(value), f"{value:,.{decimals}f}") for value in values]
