"""Views of listings that came with no run: what `inspect` and `diff` show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isatool.isa.files import ListingFile
from isatool.isa.model import Program
from isatool.report.view.figures import program_figures, width_figures
from isatool.report.view.model import SideView, View
from isatool.report.view.run import settings_of, warning_notes
from isatool.report.view.sides import finding_views, side_view, unparsed_notes
from isatool.report.view.statements import (
    diff_statements,
    emulation_statements,
    program_statements,
    timed_statements,
)
from isatool.results.diff import Diff
from isatool.results.finding import Finding, SideName
from isatool.results.listing import Build, Listing
from isatool.results.program import ProgramResult, Width

Located = tuple[ListingFile, Program]


def view_of_program(result: ProgramResult, located: Located, build: Build | None = None) -> View:
    side = _side("left", result, located, result.findings, build)
    return View(
        title=result.name or "Unnamed program",
        subtitle=f"{side.subtitle}, in {_syntax(result, located[1])}",
        statements=program_statements(result),
        sides=[side],
        findings=finding_views(result.findings, [side]),
        figures=program_figures([result]),
        notes=unparsed_notes([side]),
    )


def view_of_build(
    result: ProgramResult, located: Located, listing: Listing, widths: Sequence[Width], notes: Sequence[str]
) -> View:
    view = view_of_program(result, located, listing.build)
    return replace(
        view,
        subtitle=f"{Path(listing.build.source).name}, {' '.join(settings_of(listing.build))}",
        figures=[*view.figures, *width_figures([list(widths)])],
        notes=[*notes, *warning_notes("The compiler", listing.warnings), *view.notes],
    )


def view_of_diff(
    diff: Diff, left: Located, right: Located, toolchains: tuple[str, str] | None = None
) -> View:
    """`toolchains` name the sides, where the listings were compiled and not read from files."""
    sides = [_side("left", diff.left, left, diff.findings), _side("right", diff.right, right, diff.findings)]
    if toolchains:
        sides = [
            replace(side, title=f"{side.title} ({toolchain})", subtitle="")
            for side, toolchain in zip(sides, toolchains, strict=True)
        ]
    titles = {side.name: side.title for side in sides}
    names = " against ".join(dict.fromkeys(filter(None, [diff.left.name, diff.right.name])))
    return View(
        title=names or "Two listings",
        subtitle=" and ".join(dict.fromkeys(_syntax(side.result, side.program) for side in sides)),
        statements=[
            *timed_statements(diff),
            *diff_statements(diff, titles, None),
            *emulation_statements(diff, titles),
        ],
        sides=sides,
        findings=finding_views(diff.findings, sides),
        figures=program_figures([diff.left, diff.right], diff.gap),
        notes=unparsed_notes(sides),
        diff=diff,
    )


def _syntax(result: ProgramResult, program: Program) -> str:
    hardware = f" for {result.generation}{' (inferred)' * program.generation_inferred}"
    return f"{result.dialect} syntax{hardware if result.generation else ''}"


def _side(
    name: SideName,
    result: ProgramResult,
    located: Located,
    findings: list[Finding],
    build: Build | None = None,
) -> SideView:
    file, program = located
    subtitle = f"{Path(file.name).name} from line {result.lines[0]}"
    return side_view(
        name,
        name.capitalize(),
        subtitle,
        result=result,
        program=program,
        text=file.text,
        findings=findings,
        build=build,
    )
