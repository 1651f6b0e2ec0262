"""A compiler's output, with all that is needed to get it again."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Result

Api = Literal["opencl", "vulkan"]


class Build(Struct, kw_only=True):
    """How one side was compiled."""

    source: str
    api: Api
    entry: str | None
    toolchain: str
    """A name that `--toolchain` takes, with `latest` resolved: `mesa-26.2`."""
    version: str
    """The compiler's exact version."""
    target: str | None
    """The GPU model compiled for, when `device` is None."""
    device: str | None = None
    """Set when the listing is that of a build on a present GPU."""
    defines: dict[str, str] = field(default_factory=dict)
    include_dirs: list[str] = field(default_factory=list)
    spec: dict[str, str] = field(default_factory=dict)
    spec_defaults: dict[str, str] = field(default_factory=dict)
    """The specialisation constants that kept their defaults."""
    simd: int | None = None
    robust: bool = False
    cl_options: str = ""
    workgroup_size: tuple[int, int, int] | None = None
    local_memory_bytes: int | None = None


class Listing(Result, kw_only=True):
    text: str
    """The ISA of the one variant that the driver would run, with the compiler's header."""
    build: Build
    intermediates: dict[str, str] = field(default_factory=dict)
    """By file name: `final.nir`, `optimized.ll`."""
    warnings: str = ""
