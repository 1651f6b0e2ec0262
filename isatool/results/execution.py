"""What running a case showed."""

from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from isatool.base.errors import CheckFailed, EnvironmentFailure
from isatool.results.device import Device, Proof
from isatool.results.encoding import Result
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.timing import Timing
from isatool.results.verification import Verification


class RecordedFrom(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """What a case's `[recording]` says of the program whose launch it is."""

    program: str = ""
    device: str = ""
    driver: str = ""
    dispatches: int | None = None
    """Counted: all of the program's launches of this pipeline."""
    seconds: float | None = None
    """Measured: the device's time for all of those. None where nothing ran."""
    generated: bool = False
    """True if the inputs are not the program's, so that there is no `expect`."""


class Execution(Result, kw_only=True):
    case: str
    parameters: dict[str, int | float]
    """The values that it ran with, which on a CPU are the case's smaller ones."""
    devices: dict[SideName, Device]
    proof: Proof | None
    """How the sides are known to share a device."""
    verified: bool | None = None
    """None is "not verified": `verification` has the doubts, or `error` says why a side did not finish."""
    verified_on: str | None = None
    verification: Verification | None = None
    timing: Timing | None = None
    """None when the results differ: a wrong kernel's speed means nothing."""
    unfair: list[str] = field(default_factory=list)
    """Differences between the sides, other than the compiler, that can move their times."""
    notes: list[str] = field(default_factory=list)
    listings: dict[SideName, Listing] = field(default_factory=dict)
    """The listings of the builds that ran."""
    recordings: dict[SideName, RecordedFrom] = field(default_factory=dict)
    """It has each side that was recorded from a program."""
    error: str | None = None
    """The crash or time-out that cut the run short."""

    @property
    def device_names(self) -> str:
        return " and ".join(dict.fromkeys(device.name for device in self.devices.values()))

    def changes_from(self, parameters: Mapping[str, float]) -> str:
        """Lists the parameters that it ran with at other values than the case's."""
        changed = (item for item in self.parameters.items() if item[1] != parameters[item[0]])
        return ", ".join(f"{name} = {value}" for name, value in changed)

    def raise_if_failed(self) -> None:
        """Raises for a crash or a wrong result. Call it after the result has been shown or saved."""
        if self.error is not None:
            raise EnvironmentFailure(self.error)
        if self.verification is not None and self.verification.failures:
            raise CheckFailed(self.verification.failures[0].message)


def recording_notes(
    recordings: Mapping[SideName, RecordedFrom], devices: Mapping[SideName, Device]
) -> list[str]:
    """Says where each side comes from. `devices` are those that ran the sides here."""
    return list(dict.fromkeys(_recording_notes(recordings, devices)))


def _recording_notes(
    recordings: Mapping[SideName, RecordedFrom], devices: Mapping[SideName, Device]
) -> Iterator[str]:
    alike = len(recordings) == 2 and recordings["left"] == recordings["right"]
    for name, recording in recordings.items():
        subject = "The case" if alike or len(devices) == 1 else f"The {name} side"
        origin = "".join(
            text.format(value)
            for text, value in (
                (" from {}", recording.program),
                (" on {}", recording.device),
                (", with {}", recording.driver),
                (". Launches of this pipeline there: {:,} (counted)", recording.dispatches),
                (". Their device time: {:.3g} ms (measured)", recording.seconds and recording.seconds * 1e3),
            )
            if value
        )
        yield f"{subject} was recorded{origin}."
        if recording.generated:
            yield f"{subject} has generated inputs, which are not the program's, and no recorded output."
        if name in devices and recording.device not in ("", devices[name].name):
            yield (
                f"{subject} ran on {devices[name].name}, which is not the device of its recording. The "
                "program may choose another kernel or other constants for it."
            )
