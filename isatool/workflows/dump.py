"""The listing of one source, with no GPU."""

from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import api_of, language_of
from isatool.base.text_file import is_text
from isatool.case.build_options import BuildOptions, checked_options
from isatool.compilers.compiler import target_for
from isatool.compilers.offline import compile_offline
from isatool.isa.footer import Footer, with_footer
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
    """Compiles a source. The defaults are `tgl`, if that has a compiler for it, and the newest toolchain."""
    if is_text(source):
        raise InputError("dump takes a source's path, whose suffix names its language, and not its text.")
    source, options = Path(source), checked_options(options)
    _refuse_unused_options(source, options)
    name = None if toolchain is None else str(toolchain)
    listing = compile_offline(
        source, options, name, target or target_for(api_of(source)), timeout, source_lines=source_lines
    )
    listing.text = with_footer(listing.text, Footer(listing.build.generation, listing.build.launch))
    return listing


def _refuse_unused_options(source: Path, options: BuildOptions) -> None:
    """In a comparison such an option is for the other side. Here it can only be a mistake."""
    for flag in options.flags:
        if flag not in ("--entry", "--simd", *language_of(source).flags):
            raise InputError(f"{flag} has no effect on a {source.suffix} file. Leave it out.")
