from functools import partial
from typing import Annotated

from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.options import Texts, option

_axis = partial(option, panel="What to sweep")
_DEFINES = "A define or a case's parameter: 1,2,5 or 4..12, in steps as 4..32:4, or doubling as 16..256*2."
_WIDTHS = (
    "SIMD widths, such as auto,8,16. By default, a build that spills or falls back is tried narrower too."
)
_WHERE = (
    "Build only the settings that meet this, such as 'N % ROWS == 0'. It can name defines, parameters, "
    "constants (spec_3 for id 3), group_size and simd."
)


@with_option_groups
def sweep(
    *,
    case: Annotated[str, options.case("A case file, a bundled case such as matmul, or a source.")],
    defines: Annotated[Texts, _axis("-D NAME=VALUES", _DEFINES)] = None,
    spec: Annotated[
        Texts, _axis("--spec NAME=VALUES", "A specialisation constant, by name or id, as for -D.")
    ] = None,
    group_size: Annotated[Texts, _axis("--group-size SIZES", "Workgroup sizes, such as 32,64,8x8.")] = None,
    simd: Annotated[Texts, _axis("--simd WIDTHS", _WIDTHS)] = None,
    target: Annotated[Texts, _axis("--target GPUS", "GPUs to compile for, such as tgl,dg2.")] = None,
    toolchain: Annotated[
        Texts, _axis("--toolchain TOOLCHAINS", "Compilers, such as mesa-22.3,mesa-25.0, or paths of builds.")
    ] = None,
    where: Annotated[Texts, _axis("--where EXPR", _WHERE)] = None,
    side: sheets.Side = None,
    running: sheets.Running,
    margin: options.Margin = None,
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
        where=where,
        side=side,
        options=replace(build, defines={}, spec={}),
        jobs=jobs,
        **running.keywords(margin),
        **output.keywords(),
    )
    output.show(result, sheet_of_sweep)
    result.raise_if_failed()
