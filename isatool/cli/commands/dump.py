import sys
from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.output import show_json
from isatool.report.plain import printable

app = typer.Typer()


@app.command()
def dump(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A .cl, .comp, .glsl or .spv file.")],
    target: options.Target = None,
    toolchain: Annotated[
        str | None,
        typer.Option(metavar="X", help="mesa-25.0, igc-1.0, system, a path, ... The default is the newest."),
    ] = None,
    defines: options.Defines = None,
    include_dirs: options.IncludeDirs = None,
    entry: options.Entry = None,
    spec: options.Spec = None,
    simd: options.Simd = None,
    robust: options.Robust = False,
    cl_options: options.ClOptions = "",
    lines: Annotated[bool, typer.Option("--lines", help="Mark source lines in an OpenCL listing.")] = False,
    timeout: options.Timeout = 60,
    as_json: options.Json = False,
) -> None:
    """Print a kernel's ISA for a GPU that need not be present (tgl by default)."""
    from isatool.workflows.dump import dump as dump_source

    build = options.build_options(defines, include_dirs, entry, spec, simd, robust, cl_options)
    listing = dump_source(
        source, target=target, toolchain=toolchain, options=build, source_lines=lines, timeout=timeout
    )
    if as_json:
        show_json(listing)
        return
    kept = ", ".join(f"{name}={value}" for name, value in listing.build.spec_defaults.items())
    for note in filter(
        None, [listing.warnings, kept and f"Specialisation constants at their defaults: {kept}."]
    ):
        print(printable(note), file=sys.stderr)
    sys.stdout.write(printable(listing.text))
