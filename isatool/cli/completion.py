"""What the shell offers for a value. Typer keeps those that begin with what is typed."""

from pathlib import Path

import typer

from isatool.probes.tests import PROBES


def cases(incomplete: str) -> list[str]:
    from isatool.case.bundled import bundled_cases

    names = [name for name in bundled_cases() if name.startswith(incomplete)]
    # The shell offers files only when it is given nothing.
    files = [path.name for path in Path().iterdir() if not path.name.startswith(".")] if names else []
    return names + files


def probes(ctx: typer.Context) -> list[str]:
    """`probe` with no subcommand is `probe run`, so the other one is offered here."""
    return [*PROBES] if ctx.params.get("probes") else [*PROBES, "read"]


def targets(incomplete: str) -> list[str]:
    from isatool.compilers.targets import AMD_TARGETS, TARGETS

    return _after_last_comma(incomplete, [*TARGETS, *AMD_TARGETS])


def toolchains(incomplete: str) -> list[str]:
    from isatool.toolchain.catalogue import FAMILIES
    from isatool.toolchain.resolve import SYSTEM

    compilers = [name for name in installable() if name.partition("-")[0] in FAMILIES]
    return _after_last_comma(incomplete, [*compilers, SYSTEM])


def installable() -> list[str]:
    from isatool.toolchain.request import known_names

    return known_names()


def _after_last_comma(incomplete: str, names: list[str]) -> list[str]:
    earlier, comma, _ = incomplete.rpartition(",")
    return [earlier + comma + name for name in names]
