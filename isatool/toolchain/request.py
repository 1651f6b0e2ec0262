"""A name such as `shaderc`, `mesa-25.0` or `igc-latest`, understood."""

import re
from dataclasses import dataclass

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.toolchain.catalogue import CATALOGUE, Component, Source
from isatool.toolchain.versions import begins_with, series

LATEST = "latest"
_NAME = re.compile(r"([a-z][a-z-]*?)(?:-(latest|[0-9]{1,6}(?:\.[0-9]{1,6}){1,3}))?")


@dataclass(frozen=True)
class Request:
    component: Component
    version: str | None
    """A series, a full version or `latest`. None for a component that comes in one version."""

    @property
    def name(self) -> str:
        return f"{self.component.name}-{self.version}" if self.version else self.component.name

    def accepts(self, version: str) -> bool:
        return self.version is None or self.version == LATEST or begins_with(version, self.version)

    def sources(self) -> list[Source]:
        """Where to look: the suite that keeps the series, or else those that move on, newest first."""
        known = self.component.sources
        kept = [source for source in known if self.version and source.series == series(self.version)]
        return kept or [source for source in reversed(known) if source.series is None]


def parse_request(name: str) -> Request:
    match = _NAME.fullmatch(name.strip().lower())
    component = CATALOGUE.get(match[1]) if match else None
    if match and component and component.versioned == bool(match[2]):
        return Request(component, match[2])
    raise InputError(f"There is no toolchain called {name!r}. {suggestion(name, known_names())}")


def known_names() -> list[str]:
    """The names that can always be installed."""
    names = []
    for component in CATALOGUE.values():
        versions = [source.series for source in component.sources if source.series] + [LATEST]
        names += (
            [f"{component.name}-{each}" for each in versions] if component.versioned else [component.name]
        )
    return names
