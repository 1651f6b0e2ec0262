"""The released toolchain that stands in for a system's driver or an own build on another machine."""

import re
from collections.abc import Sequence

from isatool.base.errors import InputError
from isatool.toolchain.request import LATEST, parse_request
from isatool.toolchain.versions import numbers

# Intel's OpenCL runtime reports its own version, which is a year and a week. It took IGC 2 in late 2024.
_FIRST_RUNTIME, _FIRST_RUNTIME_WITH_IGC_2 = (18, 0), (24, 45)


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
    """`latest` serves an unknown version, and any major version after those of the other `offered`."""
    ours = [name for name in offered if name.startswith(family)] or [f"{family}-{LATEST}"]
    fixed = {numbers(name): name for name in ours if numbers(name)}
    wanted = release_of(version)[:2]
    if family == "igc" and wanted >= _FIRST_RUNTIME:
        wanted = (2, 0) if wanted >= _FIRST_RUNTIME_WITH_IGC_2 else (1, 0)
    if not wanted or not fixed or wanted[0] > max(fixed)[0]:
        return ours[-1]
    # Mesa makes four releases a year.
    return fixed[min(fixed, key=lambda each: abs(4 * (each[0] - wanted[0]) + each[1] - wanted[1]))]
