"""The listing of one source, with no GPU."""

from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import api_of
from isatool.base.text_file import is_text
from isatool.case.build_options import BuildOptions, checked_options
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import DEFAULT_TARGET
from isatool.results.listing import Listing
from isatool.worker.process import DEFAULT_DEADLINE


def dump(
    source: Path | str,
    *,
    target: str | None = None,
    toolchain: str | Path | None = None,
    options: BuildOptions | None = None,
    source_lines: bool = False,
    timeout: float = DEFAULT_DEADLINE,
) -> Listing:
    """Compiles an OpenCL C, GLSL or SPIR-V file. The defaults are `tgl` and the newest toolchain."""
    if is_text(source):
        raise InputError("dump takes a source's path, whose suffix names its language, and not its text.")
    source, options = Path(source), checked_options(options)
    _refuse_idle_options(source, options, source_lines)
    name = None if toolchain is None else str(toolchain)
    return compile_offline(
        source, options, name, target or DEFAULT_TARGET, timeout, source_lines=source_lines
    )


def _refuse_idle_options(source: Path, options: BuildOptions, source_lines: bool) -> None:
    """In a comparison such an option is for the other side. Here it can only be a mistake."""
    if api_of(source) == "opencl":
        idle = {"--spec": bool(options.spec), "--robust": options.robust}
    else:
        idle = {"--cl-options": bool(options.cl_options), "--lines": source_lines}
        if source.suffix.lower() == ".spv":
            idle |= {"-D": bool(options.defines), "-I": bool(options.include_dirs)}
    for flag, given in idle.items():
        if given:
            raise InputError(f"{flag} has no effect on a {source.suffix} file. Leave it out.")
