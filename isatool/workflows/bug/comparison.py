"""Makes a bug report from a comparison."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from isatool.base.archive import scratch_folder
from isatool.base.errors import InputError
from isatool.case.arguments import is_data_file
from isatool.case.layout import SOURCES, write_files
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.compilers.targets import IntelTarget, find_target
from isatool.report.issue.blame import blame
from isatool.report.issue.comparison import issue_of
from isatool.report.issue.model import Attachment, Issue
from isatool.report.view.model import View
from isatool.report.view.run import view_of_run
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.toolchain.request import LATEST, is_released, known_names
from isatool.workflows.bug.bundle import Bundle, bundle_name
from isatool.workflows.bug.privacy import Scrubber
from isatool.workflows.bug.reproducer.program import reproducer
from isatool.workflows.bug.shareable import shareable
from isatool.workflows.compare.saved import offline_family, offline_toolchain
from isatool.workflows.report import render

_WITH_DATA = "The archive holds the recorded program's own data. Check that it may become public."
_WITHOUT_DATA = (
    "The recorded buffers are left out. The archive has random floats and zeros in their place, and no "
    "`expect`, so it cannot show a wrong result. It keeps the kernels and their scalars. --with-data "
    "attaches the buffers."
)


def bundle_comparison(original: Comparison, side: SideName | None, with_data: bool) -> Bundle:
    """All that is written comes from the scrubbed copy, so that nothing can bring a name back."""
    run, files, scrubber, notes = shareable(original, with_data)
    if original.holds_recorded_data:
        notes.insert(0, _WITH_DATA if with_data else _WITHOUT_DATA)
    with scratch_folder(Path(original.folder or "")) as folder:
        write_files(folder, files)
        view = view_of_run(run, folder, with_data)
        case = _confined_case(run, folder, notes)
        programs = {name: reproducer(run, name, folder, case) for name in run.sides}
        notes += [note for program in programs.values() for note in program.notes]
    target = next((find_target(each.build.target) for each in run.sides.values() if each.build.target), None)
    attachment = Attachment(
        name=bundle_name(run.name),
        steps={name: program.steps for name, program in programs.items()},
        toolchains={name: offline_toolchain(each.build) for name, each in run.sides.items()},
        pci_id=target.pci_id if isinstance(target, IntelTarget) else None,
        confined=case is not None,
        generated_inputs=original.holds_recorded_data and not with_data,
    )
    issue = issue_of(run, view, blame(run, side), attachment)
    notes = [*_before_filing(run, issue), *notes, *_names_left(run, files, scrubber)]
    files |= {name: content for program in programs.values() for name, content in program.files.items()}
    files |= {
        "report.html": render(view, "html").encode(),
        "report.md": render(view, "markdown").encode(),
        "versions.txt": _versions(view).encode(),
    }
    return Bundle(attachment.name, issue, files, notes)


def _confined_case(run: Comparison, folder: Path, notes: list[str]) -> Case | None:
    """Loads the case as untrusted, as a maintainer's isatool will. It may be untrusted here too."""
    try:
        return load_case(folder / run.case_file, confined=True)
    except InputError as error:
        notes.append(
            f"{str(error).replace(f'{folder}/', '')} So `isatool compare` takes this archive only once it is "
            "unpacked and read, and its programs build the kernels but do not run them."
        )
        return None


def _versions(view: View) -> str:
    return "".join(f"{label}: {value}\n" for label, value in view.environment)


def _before_filing(run: Comparison, issue: Issue) -> Iterator[str]:
    if issue.side is None:
        yield "This run blames neither compiler, so there is nothing to file. --side addresses one anyway."
    elif issue.claim == "none":
        yield "This run shows nothing against that compiler, so there is nothing to file."
    elif issue.claim == "fixed":
        yield "The newer version does better. File this only to ask for the fix in the older one."
    elif issue.tracker:
        build = run.sides[issue.side].build
        # A released toolchain that is not a fixed series is what `latest` stood for.
        if not is_released(build.toolchain) or build.toolchain in known_names():
            option = f"--{issue.side} {offline_family(build)}-{LATEST}"
            yield f"Maintainers will ask whether the newest version still does this. Compare with {option}."


def _names_left(run: Comparison, files: Mapping[str, bytes], scrubber: Scrubber) -> Iterator[str]:
    """A name in an identifier or a file's name cannot be replaced without changing the kernel."""
    places: dict[str, list[str]] = {}
    for file, content in files.items():
        if file == run.case_file or file.startswith(f"{SOURCES}/"):
            text = "" if is_data_file(file) else content.decode(errors="replace")
            for name in scrubber.names_in(f"{file}\n{text}"):
                places.setdefault(name, []).append(file)
    for name, found in sorted(places.items()):
        yield (
            f"{name!r} is still in {', '.join(found)}, as part of the code or of a file's name. "
            "If that is private, rename it and compare again."
        )
