from collections.abc import Callable
from typing import Annotated, Any

import typer

from isatool.cli import completion, options, sampling, sheets
from isatool.cli.groups import with_option_groups


def _axis(flag: str, metavar: str, text: str, complete: Callable[[str], list[str]] | None = None) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=text, autocompletion=complete, rich_help_panel="What to sweep"
    )


@with_option_groups
def sweep(
    *,
    case: Annotated[str, options.case("A case file, a bundled case such as matmul, or a source.")],
    defines: Annotated[
        list[str] | None,
        _axis(
            "-D",
            "NAME=VALUES",
            "Values of a define or of a case's parameter: a list (1,2,5), a range (4..12), "
            "a range with a step (4..32:4), or one with a factor (16..256*2).",
        ),
    ] = None,
    spec: Annotated[
        list[str] | None,
        _axis("--spec", "ID=VALUES", "Values of a specialisation constant, written as for -D."),
    ] = None,
    group_size: Annotated[
        list[str] | None, _axis("--group-size", "SIZES", "Workgroup sizes, such as 32,64,8x8.")
    ] = None,
    simd: Annotated[
        list[str] | None,
        _axis(
            "--simd",
            "WIDTHS",
            "SIMD widths, such as auto,8,16. By default, a build that spills "
            "or needs a fallback scheduler is also tried at narrower widths.",
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        _axis(
            "--target",
            "TARGETS",
            "GPUs to compile for, such as tgl,dg2. They need not be present.",
            completion.targets,
        ),
    ] = None,
    toolchain: Annotated[
        list[str] | None,
        _axis(
            "--toolchain",
            "NAMES",
            "Compilers, such as mesa-22.3,mesa-25.0, or paths of builds.",
            completion.toolchains,
        ),
    ] = None,
    side: sheets.Side = None,
    running: sheets.Running,
    margin: sampling.Margin = None,
    jobs: sheets.Jobs = None,
    output: sheets.Output,
    include_dirs: options.IncludeDirs = None,
    entry: options.Entry = None,
    robust: options.Robust = False,
    cl_options: options.ClOptions = "",
) -> None:
    """Build a kernel at many settings, and find the fastest.

    Steps at which the compiler starts to spill, or changes its SIMD width or scheduler mode, are marked.
    """
    from msgspec.structs import replace

    from isatool.report.view.sheets.sweep import sheet_of_sweep
    from isatool.workflows.sweep.run import sweep as sweep_case

    build = options.BuildFlags(defines, include_dirs, entry, spec, None, robust, cl_options).options()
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
        jobs=jobs,
        **running.keywords(margin),
        **output.keywords(),
    )
    output.show(result, sheet_of_sweep)
    result.raise_if_failed()
