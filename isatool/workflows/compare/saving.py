"""Writes a comparison's run folder. Paths in it are relative, so that it can be moved and shared."""

import platform
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from math import prod
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from isatool import __version__
from isatool.base.run_folder import RUN_FILE, new_run_folder
from isatool.case.export import export_case
from isatool.case.interface import Interfaces, KernelInterface
from isatool.case.layout import write_files
from isatool.case.load import load_case
from isatool.case.model import Case, Side
from isatool.case.variant import variant_of
from isatool.engine.listings import Listings
from isatool.languages.protocol import front_end_of
from isatool.report.html.page import paint_html
from isatool.report.markdown.story import paint_markdown
from isatool.report.prose.diff import worded_diff
from isatool.report.view.model import View
from isatool.report.view.run import side_titles, view_of_run
from isatool.results.comparison import Aborted, ComparedSide, Comparison, Host, SideFiles
from isatool.results.diff import Diff
from isatool.results.encoding import to_json
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.program import Width
from isatool.toolchain.compile_cache import cached
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.compare.early_verdict import say_estimate
from isatool.workflows.compare.reproduction import reproduction_of


def write_comparison(
    folder: Path,
    case: Case,
    built: Listings,
    execution: Execution | None,
    interfaces: Interfaces,
    experiment: Callable[[Diff], Diff] | None,
) -> tuple[Comparison, View]:
    same_job = is_same_job(case, execution)
    timed = execution.timing.listed_ratio if execution and execution.timing and same_job else None
    diff, widths = _explained(built, verified_tile(case, built.listings, execution), same_job, timed)
    if experiment:
        titles = side_titles(built.listings["left"].build, built.listings["right"].build)
        say_estimate(diff, execution, titles)
        diff = worded_diff(experiment(diff), titles)
    case_file, sides = _write_sides(folder, case, built, widths, interfaces)
    diff.left = replace(diff.left, file=sides["left"].files.listing)
    diff.right = replace(diff.right, file=sides["right"].files.listing)
    offline_target = next((side.build.target for side in sides.values() if side.build.device is None), None)
    command = ["isatool", "compare", f"./{case_file}" if case_file.startswith("-") else case_file]
    if case.confined:
        # An untrusted case stays confined only when it is named by its folder.
        command[-1] = "."
    command += ["--target", offline_target] if offline_target else []
    run = Comparison(
        **asdict(diff),
        verified=execution.verified if execution else None,
        verified_on=execution.verified_on if execution else None,
        timing=execution.timing if execution else None,
        name=case.name,
        created=now(),
        command=command if execution or built.emulations else [*command, "--no-run"],
        case_file=case_file,
        sides=sides,
        execution=execution and replace(execution, timing=None, listings={}),
        host=this_host(),
        independent=case.independent,
        same_job=same_job,
        holds_recorded_data=case.holds_recorded_data,
        reproduction=reproduction_of(case, built.listings),
    )
    (folder / RUN_FILE).write_bytes(to_json(run))
    view = view_of_run(run, folder)
    (folder / "report.html").write_text(paint_html(view), "utf-8")
    (folder / "report.md").write_text(paint_markdown(view), "utf-8")
    return run, view


def verified_tile(
    case: Case, listings: Mapping[SideName, Listing], execution: Execution | None
) -> float | None:
    """Returns the left's work-items per work-item of the right, if both gave the same results.

    Of a side with several launches, the listed kernel may do any part of the job.
    """
    if not (execution and execution.verified) or any(len(side.launches) != 1 for side in case.sides.values()):
        return None
    across = execution.verification and execution.verification.across
    if case.independent and not (across and across.equal_work):
        return None
    left, right = (
        side.launches[0].work_items(prod(listings[name].build.workgroup_size or [0]))
        for name, side in sorted(case.sides.items())
    )
    return left / right if left and right else None


def is_same_job(case: Case, execution: Execution | None) -> bool:
    """True if each side's listed launch is the whole of one job."""
    across = execution and execution.verification and execution.verification.across
    if case.independent:
        is_one_job = bool(across and across.equal_work)
    else:
        is_one_job = len({(side.flops, side.traffic_bytes) for side in case.sides.values()}) == 1
    return is_one_job and all(len(side.launches) == 1 for side in case.sides.values())


def _explained(
    built: Listings, tile: float | None, same_job: bool, timed: float | None
) -> tuple[Diff, dict[SideName, list[Width]]]:
    def make() -> tuple[Diff, dict[SideName, list[Width]]]:
        # A repeated run need not load the analyses.
        from isatool.engine.analysis import diff_builds

        widths = {name: built.widths_to_analyse(name) for name in built.listings}
        diff, analyses = diff_builds(built.listings, widths, tile, built.emulations, same_job, timed)
        titles = side_titles(built.listings["left"].build, built.listings["right"].build)
        return worded_diff(diff, titles), {name: list(each.other_widths) for name, each in analyses.items()}

    sides = [(built.listings[name], built.other_widths[name]) for name in sorted(built.listings)]
    return cached(
        (sides, tile, built.emulations, same_job, timed), tuple[Diff, dict[SideName, list[Width]]], make
    )


def save_aborted(case: Case, built: Listings, execution: Execution | None, out: Path | None) -> Aborted:
    """Saves at least the times. If even that fails, the result has no folder."""
    reasons = [f"The {name} side has no listing: {why}" for name, why in sorted(built.unlisted.items())]
    if built.failure:
        reasons.append(str(built.failure) or type(built.failure).__name__)
    run = Aborted(
        name=case.name,
        created=now(),
        error="\n".join(reasons),
        sides={},
        execution=execution and replace(execution, listings={}),
        host=this_host(),
        verified=execution.verified if execution else None,
        verified_on=execution.verified_on if execution else None,
        timing=execution.timing if execution else None,
    )
    for with_sides in (True, False):
        try:
            with new_run_folder(case.name, out, private=case.holds_recorded_data) as folder:
                run.sides = _write_sides(folder.path, case, built, {}, {})[1] if with_sides else {}
                (folder.path / RUN_FILE).write_bytes(to_json(run))
        except Exception as error:
            built.failure = built.failure or error
        else:
            return replace(run, folder=str(folder.path))
    return run


def this_host() -> Host:
    system = "Linux"
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return Host(
        system=system,
        kernel=platform.release(),
        architecture=platform.machine(),
        python=platform.python_version(),
        isatool=__version__,
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _write_sides(
    folder: Path,
    case: Case,
    built: Listings,
    widths: Mapping[SideName, list[Width]],
    interfaces: Interfaces,
) -> tuple[str, dict[SideName, ComparedSide]]:
    builds = {name: listing.build for name, listing in built.listings.items()}
    case_file = export_case(
        case,
        folder,
        toolchains={name: build.toolchain for name, build in builds.items() if build.target},
        target=next((build.target for build in builds.values()), None),
    )
    copies = load_case(case_file).sides
    return case_file.name, {
        name: _write_side(
            folder.resolve(),
            name,
            side,
            copies[name],
            listing,
            widths.get(name, []),
            interfaces.get(name, []),
        )
        for name, side in case.sides.items()
        if (listing := built.listings.get(name))
    }


def _write_side(
    folder: Path,
    name: SideName,
    side: Side,
    copy: Side,
    listing: Listing,
    widths: list[Width],
    interfaces: list[KernelInterface],
) -> ComparedSide:
    """`copy` is the side as the run folder's own case has it."""
    spirv = front_end_of(side.source).spirv_of(variant_of(side), DEFAULT_DEADLINE)
    files = SideFiles(
        source=str(copy.source.relative_to(folder)),
        listing=f"listings/{name}.asm",
        intermediates=[f"ir/{name}/{file}" for file in listing.intermediates],
        spirv=f"ir/{name}/shader.spv" if spirv else None,
        interfaces=f"ir/{name}/interfaces.json" if interfaces else None,
    )
    texts = zip(
        [files.listing, *files.intermediates], [listing.text, *listing.intermediates.values()], strict=True
    )
    contents = {file: text.encode() for file, text in texts}
    if files.spirv and spirv:
        contents[files.spirv] = spirv
    if files.interfaces:
        contents[files.interfaces] = msgspec.json.encode(interfaces)
    write_files(folder, contents)
    include_dirs = [str(each.relative_to(folder)) for each in copy.options.include_dirs]
    build = replace(listing.build, source=files.source, include_dirs=include_dirs)
    return ComparedSide(
        build=build, files=files, other_widths=widths, warnings=listing.warnings, recording=side.recording
    )
