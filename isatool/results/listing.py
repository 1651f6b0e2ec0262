"""A compiler's output, with all that is needed to get it again."""

from msgspec import Struct, field

from isatool.base.registry import Api
from isatool.results.encoding import Result
from isatool.results.program import KnownLaunch
from isatool.results.source_line import NoSourceLines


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
    """The GPU model compiled for. None for a present GPU that is not one of the targets."""
    device: str | None = None
    """The GPU's name, if the listing is that of a build on a present GPU."""
    generation: str | None = None
    """The key of the GPU's machine model, which not every listing's text reveals."""
    defines: dict[str, str] = field(default_factory=dict)
    include_dirs: list[str] = field(default_factory=list)
    spec: dict[str, str] = field(default_factory=dict)
    spec_defaults: dict[str, str] = field(default_factory=dict)
    """The specialisation constants that kept their defaults."""
    simd: int | None = None
    width_in_source: bool = False
    """True if the source itself requires its SIMD width."""
    robust: bool = False
    features: list[str] = field(default_factory=list)
    """A case's `features`, such as `full-subgroups`."""
    cl_options: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    """The compiler's own environment variables that the user had set."""
    workgroup_size: tuple[int, int, int] | None = None
    local_memory_bytes: int | None = None
    no_source_lines: NoSourceLines | None = None
    """Why the listing has no source lines. None if it has them, or they were not asked for."""

    @property
    def launch(self) -> KnownLaunch:
        # An Intel or AMD target is one part, but an NVIDIA one is a whole generation.
        is_one_part = self.target and not self.target.startswith("sm_")
        return KnownLaunch(
            workgroup_size=self.workgroup_size,
            local_memory_bytes=self.local_memory_bytes,
            gpu=self.target if is_one_part else self.device or self.target,
        )

    @property
    def requires_width(self) -> bool:
        """True if an option or the source chose the SIMD width, and not the compiler."""
        return bool(self.simd) or self.width_in_source

    def is_of_same_kernel(self, other: "Build") -> bool:
        """True if both have one source and the same options, whatever compiled them."""
        options = ("source", "entry", "defines", "include_dirs", "spec", "simd", "robust", "cl_options")
        return all(getattr(self, name) == getattr(other, name) for name in (*options, "features"))


class Listing(Result, kw_only=True):
    text: str
    """The ISA of the one variant that the driver would run, with the compiler's header."""
    build: Build
    simd_width: int | None = None
    intermediates: dict[str, str] = field(default_factory=dict)
    """The keys are file names, such as `final.nir` and `optimized.ll`."""
    warnings: str = ""


class CapturedListing(Struct, kw_only=True):
    file: str
    """Its name in the capture's folder."""
    api: Api
    name: str
    simd_width: int | None
    spec: dict[str, str] = field(default_factory=dict)
    """The specialisation constants that the program set, by id. Mesa 25.0 and older do not print them."""


class Capture(Result, kw_only=True):
    folder: str | None
    """None when the program compiled nothing, and in the copy that the folder itself holds."""
    exit_status: int
    """The program's exit status. After a signal it is 128 plus the signal's number, as in a shell."""
    target: str | None
    toolchains: list[str]
    listings: list[CapturedListing]
    notes: list[str]
