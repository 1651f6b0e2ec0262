from typing import Annotated, Any

import typer

from isatool.cli import options, sampling, sheets

app = typer.Typer()


def _axis(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="What to sweep")


@app.command()
def sweep(
    case: Annotated[str, typer.Argument(help="A case file, a bundled name such as matmul, or a source.")],
    defines: Annotated[
        list[str] | None,
        _axis("-D", "NAME=VALUES", "A define or a parameter: 4..12, 4..32:4, 16..256*2, 1,2,5."),
    ] = None,
    spec: Annotated[list[str] | None, _axis("--spec", "ID=VALUES", "A specialisation constant.")] = None,
    group_size: Annotated[
        list[str] | None, _axis("--group-size", "SIZES", "Workgroup sizes: 32,64,8x8.")
    ] = None,
    simd: Annotated[
        list[str] | None,
        _axis(
            "--simd", "WIDTHS", "auto,8,16. By default, builds that spill or fall back are tried narrower."
        ),
    ] = None,
    target: Annotated[
        list[str] | None, _axis("--target", "TARGETS", "Compile offline for these: tgl,dg2.")
    ] = None,
    toolchain: Annotated[
        list[str] | None, _axis("--toolchain", "NAMES", "mesa-22.3,mesa-25.0, or paths.")
    ] = None,
    side: sheets.Side = None,
    no_run: sheets.NoRun = False,
    device: options.Device = None,
    cold: sampling.Cold = False,
    max_time: sampling.MaxTime = None,
    margin: sampling.Margin = None,
    jobs: sheets.Jobs = None,
    timeout: options.Timeout = 60.0,
    out: options.Out = None,
    html: options.Html = None,
    csv: sheets.Csv = None,
    full: sheets.Full = False,
    json: options.Json = False,
    include_dirs: options.IncludeDirs = None,
    entry: options.Entry = None,
    robust: options.Robust = False,
    cl_options: options.ClOptions = "",
) -> None:
    """Map a kernel over its settings, mark the cliffs, and name the best setting."""
    from msgspec.structs import replace

    from isatool.report.sheets.sweep import sheet_of_sweep
    from isatool.workflows.sweep.run import sweep as sweep_case

    build = options.build_options(defines, include_dirs, entry, spec, None, robust, cl_options)
    result = sweep_case(
        case,
        defines=build.defines,
        spec=build.spec,
        group_sizes=group_size or None,
        simd=simd or None,
        targets=target or None,
        toolchains=toolchain or None,
        side=side,
        options=replace(build, defines={}, spec={}),
        run=not no_run,
        device=device,
        plan=sampling.plan(cold, max_time, margin),
        jobs=jobs,
        timeout=timeout,
        out=out,
        html=html,
        csv=csv,
    )
    sheets.show(result, sheet_of_sweep, json, full)
    result.raise_if_failed()
