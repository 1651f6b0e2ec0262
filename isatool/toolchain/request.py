"""Toolchain names such as `mesa-25.0` or `igc-latest`: parsing one, and finding the nearest to a version."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.toolchain.catalogue import CATALOGUE, Component, Source
from isatool.toolchain.versions import begins_with, numbers, series

LATEST = "latest"
_NAME = re.compile(r"([a-z][a-z-]*?)(?:-(latest|[0-9]{1,6}(?:\.[0-9]{1,6}){1,3}))?")

# Intel's OpenCL runtime reports its own version, which is a year and a week. It took IGC 2 in late 2024.
_FIRST_RUNTIME, _FIRST_RUNTIME_WITH_IGC_2 = (18, 0), (24, 45)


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
        """The stable suite that has the series, or else the rolling suites, newest first."""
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


def is_released(toolchain: str) -> bool:
    try:
        return parse_request(toolchain).component.versioned
    except InputError:
        return False


def release_of(version: str) -> tuple[int, ...]:
    """`Mesa 25.0.7-2` is (25, 0, 7). Empty for a build that states no version."""
    found = re.search(r"[0-9]{1,9}(?:\.[0-9]{1,9})+", version)
    return numbers(found[0]) if found else ()


def nearest_toolchain(family: str, version: str, offered: Sequence[str]) -> str:
    """The release that stands in for a driver or an own build. An unknown or newer version gets `latest`."""
    if family not in CATALOGUE:
        return "system"
    ours = [name for name in offered if name.startswith(family)] or [f"{family}-{LATEST}"]
    fixed = {numbers(name): name for name in ours if numbers(name)}
    wanted = release_of(version)[:2]
    if family == "igc" and wanted >= _FIRST_RUNTIME:
        wanted = (2, 0) if wanted >= _FIRST_RUNTIME_WITH_IGC_2 else (1, 0)
    if not wanted or not fixed or wanted[0] > max(fixed)[0]:
        return ours[-1]
    # Mesa makes four releases a year.
    return fixed[min(fixed, key=lambda each: abs(4 * (each[0] - wanted[0]) + each[1] - wanted[1]))]
