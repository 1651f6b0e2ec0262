"""A dump, together with the record of how it was built."""

import os
from dataclasses import replace
from pathlib import Path

from isatool.base.registry import language_of
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.compilers.compiler import Driver, Dump
from isatool.compilers.targets import Target
from isatool.results.listing import Build, Listing
from isatool.toolchain.driver_settings import DRICONF

# Those that only say where files go, which have no bearing on the code.
_PLACES = ("_DIR", "Dir", "_PATH", "_ROOT")


def user_variables(compiler: Driver) -> dict[str, str]:
    """They reach the compiler, so a listing records them."""
    prefixes = compiler.VARIABLE_PREFIXES
    prefixes += DRICONF if "MESA_" in prefixes else ()
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith(prefixes) and not name.endswith(_PLACES)
    }


def with_interface(dump: Dump, interface: KernelInterface) -> Dump:
    kept = [constant for constant in interface.spec_constants if not constant.overridden]
    return replace(
        dump,
        name=interface.entry,
        workgroup_size=interface.workgroup_size,
        local_memory_bytes=interface.local_memory_bytes,
        spec_defaults={constant.name or str(constant.id): str(constant.default).lower() for constant in kept},
    )


def listing_of(
    dump: Dump,
    source: Path,
    options: BuildOptions,
    compiler: Driver,
    *,
    toolchain: str,
    version: str,
    target: Target | None,
    device: str | None = None,
) -> Listing:
    """Options that do nothing on the source's language are left out of the record."""
    language = language_of(source)
    build = Build(
        source=str(source),
        api=language.api,
        entry=dump.name,
        toolchain=toolchain,
        version=version,
        target=target.name if target else None,
        device=device,
        generation=target.generation if target else None,
        defines=options.defines,
        include_dirs=[str(folder) for folder in options.include_dirs],
        spec=options.spec if "--spec" in language.flags else {},
        spec_defaults=dump.spec_defaults,
        simd=options.simd,
        width_in_source=dump.width_in_source and not options.simd,
        robust=options.robust and "--robust" in language.flags,
        cl_options=options.cl_options if "--cl-options" in language.flags else "",
        variables=user_variables(compiler),
        workgroup_size=dump.workgroup_size,
        local_memory_bytes=dump.local_memory_bytes,
    )
    return Listing(
        text=dump.text,
        build=build,
        simd_width=dump.simd_width,
        intermediates=dump.intermediates,
        warnings=dump.warnings,
    )
