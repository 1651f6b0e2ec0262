"""Where in the source something is, or why that is not known."""

from isatool.base.registry import api_title
from isatool.results.listing import Build
from isatool.results.source_line import NoSourceLines, SourceLine

_COMPILERS = {"mesa": "Mesa", "radv": "RADV", "igc": "IGC", "clang": "clang"}
_REASONS: dict[NoSourceLines, str] = {
    "compiler": "{compiler} does not tell source lines",
    "other-code": "{compiler} makes other code when it is asked for source lines",
    "failed": "{compiler} could not build it with source lines",
    "no-source": "a SPIR-V module has no source to point to",
    "unmarked": "the listing marks no source lines",
}


def place_of(line: SourceLine) -> str:
    return f"{line.file}:{line.line}" if line.file else f"source line {line.line}"


def why_no_source_lines(reason: NoSourceLines, build: Build | None = None) -> str:
    """Returns a clause, such as `Mesa 22.3 does not tell source lines`."""
    return _REASONS[reason].format(compiler=_compiler_of(build) if build else "the compiler")


def _compiler_of(build: Build) -> str:
    family, _, version = build.toolchain.partition("-")
    if family in _COMPILERS:
        return f"{_COMPILERS[family]} {version}".strip()
    if build.api == "cuda":
        return "NVRTC"
    return f"this {api_title(build.api)} {'driver' if build.device else 'compiler'}"
