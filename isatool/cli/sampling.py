"""The options of every command that times."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from isatool.measure.plan import Plan

_PANEL = "Timing"

Cold = Annotated[
    bool, Option("--cold", help="Empty the device's caches before each run.", rich_help_panel=_PANEL)
]
MaxTime = Annotated[
    float | None,
    Option(
        "--max-time",
        metavar="SECONDS",
        help="The longest time to spend on taking timing samples.",
        rich_help_panel=_PANEL,
    ),
]
Margin = Annotated[
    float | None,
    Option(
        "--margin",
        metavar="PERCENT",
        help="Times that differ by less than this count as equal.",
        rich_help_panel=_PANEL,
    ),
]


@dataclass
class TimingFlags:
    cold: Cold = False
    max_time: MaxTime = None

    def plan(self, margin: float | None = None) -> "Plan":
        from isatool.measure.plan import Plan

        default = Plan()
        return Plan(
            max_seconds=default.max_seconds if self.max_time is None else self.max_time,
            margin=default.margin if margin is None else margin / 100,
            cache="cold" if self.cold else "warm",
        )
