"""One version of one compiler, ready to load."""

from dataclasses import dataclass
from pathlib import Path

from isatool.toolchain.environment import Environment

Family = str
"""The name of a component that compiles. `mesa` is Mesa's Intel driver."""


@dataclass(frozen=True)
class Toolchain:
    name: str
    """A name that resolves to it again: `mesa-26.2`, `system` or an absolute path, never `latest`."""
    family: Family
    version: str
    environment: Environment
    """Makes it the only driver of its API. Mesa's includes a Vulkan loader."""
    library: Path
    """libvulkan_intel.so, libocloc.so, libvulkan_radeon.so, or the program clang."""
    fingerprint: str
    """Changes whenever the compiler does, even at the same path and version."""
