"""What came of running a side's machine code in the emulator."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Brief
from isatool.results.profile import Profile, Traffic


class Coverage(Struct, kw_only=True):
    """The run whose outputs were checked. Its workgroups are those of all the side's launches."""

    parameters: dict[str, int | float]
    """Those that had their `cpu_parameters` values. It is empty for a run at the real size."""
    workgroups: int
    launched_workgroups: int

    @property
    def is_whole(self) -> bool:
        return self.workgroups == self.launched_workgroups


class LineFault(Struct, kw_only=True, frozen=True):
    """A fault of the listed kernel has its `line`. That of another launch has it only in the message."""

    kind: Literal["out-of-bounds", "local-race", "undefined-store"]
    line: int | None
    message: str


class EmulatedVerdict(Brief, kw_only=True):
    """A row of a batch command keeps this much."""

    verified: bool | None
    """False is only a suspicion, since the fault may be the emulator's own."""
    reason: str | None = None
    """Why it is not verified."""
    line: int | None = None
    """The line of the listing at which emulation stopped."""
    checked: Coverage | None = None
    faults: list[LineFault] = field(default_factory=list)
    workgroups: int = 0
    """How many gave the profile. It is 0 after a mismatch, or if the code was not emulated."""
    launched_workgroups: int = 0
    sampling_error: float = 0.0
    """The share by which the totals may be off, where the sampled workgroups differ in their work."""

    @property
    def status(self) -> Literal["verified", "mismatch", "not verified", "not emulated"]:
        if self.verified is None:
            return "not verified" if self.workgroups else "not emulated"
        return "verified" if self.verified else "mismatch"


class Emulated(EmulatedVerdict, kw_only=True):
    """The counts are those of `Profile`."""

    executions: list[int] = field(default_factory=list)
    active_lanes: list[int] = field(default_factory=list)
    traffic: list[Traffic] = field(default_factory=list)
    group_executions: list[int] = field(default_factory=list)
    longest_group: float = 1
    chosen_size: tuple[int, int, int] | None = None

    @property
    def verdict(self) -> EmulatedVerdict:
        return EmulatedVerdict(**{name: getattr(self, name) for name in EmulatedVerdict.__struct_fields__})

    @property
    def profile(self) -> Profile | None:
        if not self.executions:
            return None
        return Profile(
            workgroups=self.workgroups,
            launched_workgroups=self.launched_workgroups,
            sampling_error=self.sampling_error,
            executions=self.executions,
            active_lanes=self.active_lanes,
            traffic=self.traffic,
            group_executions=self.group_executions,
            longest_group=self.longest_group,
            chosen_size=self.chosen_size,
            faults=[],
        )
