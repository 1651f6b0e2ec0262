"""The limits against which `check` and `bisect` test a kernel."""

from msgspec import Struct, field

from isatool.results.finding import Origin


class Limits(Struct, kw_only=True, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    findings: tuple[str, ...] = ()
    """The ids of findings that a kernel must not have."""
    schedulers: tuple[str, ...] = ()
    """The scheduler modes that it must not be in."""
    most: dict[str, str] = field(default_factory=dict)
    """The limit for each figure: a number, or a rise over the reference such as `+5%`."""

    def __bool__(self) -> bool:
        return bool(self.findings or self.schedulers or self.most)


class Breach(Struct, kw_only=True):
    limit: str
    """A finding's id, `scheduler`, or a figure's name."""
    message: str
    origin: Origin
    certain: bool = True
    """False where it cannot be told whether the limit holds."""
