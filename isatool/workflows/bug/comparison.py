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
from isatool.report.issue.model import PATCH_FILE, Attachment, Issue, Steps
from isatool.report.view.model import View
from isatool.report.view.run import view_of_run
from isatool.results.comparison import Comparison
from isatool.results.shrink import STEM
from isatool.results.triage import Triage
from isatool.toolchain.request import LATEST, is_released, known_names
from isatool.workflows.bug.bundle import Bundle, bundle_name
from isatool.workflows.bug.privacy import Scrubber
from isatool.workflows.bug.reproducer.program import reproducer, shrunk_reproducer
from isatool.workflows.bug.shareable import shareable
from isatool.workflows.bug.triage.run import Triager, TriageRequest
from isatool.workflows.compare.saved import offline_family, offline_toolchain
from isatool.workflows.report import render

_WITH_DATA = "The archive holds the recorded program's own data. Check that it may become public."
_WITHOUT_DATA = (
    "The recorded buffers are left out. The archive has random floats and zeros in their place, and no "
    "`expect`, so it cannot show a wrong result. It keeps the kernels and their scalars. --with-data "
    "attaches the buffers."
)


def bundle_comparison(original: Comparison, request: TriageRequest, with_data: bool) -> Bundle:
    """All that is written comes from the scrubbed copy, so that nothing can bring a name back."""
    run, files, scrubber, notes = shareable(original, with_data)
    if original.holds_recorded_data:
        notes.insert(0, _WITH_DATA if with_data else _WITHOUT_DATA)
    with scratch_folder(Path(original.folder or "")) as folder:
        write_files(folder, files)
        view = view_of_run(run, folder, with_data)
        case = _confined_case(run, folder, notes)
        triager = Triager(run, folder, case, scrubber, request)
        blamed, triage = triager.triage(blame(run, request.side)), triager.found
        shrunk = triage.shrunk and shrunk_reproducer(run, triage.shrunk, folder)
        found = _files_of(triage, folder) | (shrunk.files if shrunk else {})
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
        shrunk_steps=_commands(shrunk.steps) if shrunk else (),
    )
    issue = issue_of(run, view, blamed, attachment, triage)
    notes = [*_before_filing(run, issue, triage), *triager.notes, *notes, *_names_left(run, files, scrubber)]
    files |= found
    files |= {name: content for program in programs.values() for name, content in program.files.items()}
    files |= {
        "report.html": render(view, "html").encode(),
        "report.md": render(view, "markdown").encode(),
        "versions.txt": _versions(view).encode(),
    }
    return Bundle(attachment.name, issue, files, notes, triage)


def _files_of(triage: Triage, folder: Path) -> dict[str, bytes]:
    saved = [each for each in (folder / STEM).rglob("*") if each.is_file()] if triage.shrunk else []
    files = {str(each.relative_to(folder)): each.read_bytes() for each in saved}
    if triage.workaround and triage.workaround.patch:
        files[PATCH_FILE] = triage.workaround.patch.encode()
    return files


def _commands(steps: Steps) -> tuple[str, ...]:
    return (steps.offline,) if steps.offline else (steps.build, steps.dump) if steps.dump else ()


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


def _before_filing(run: Comparison, issue: Issue, triage: Triage) -> Iterator[str]:
    history = triage.history
    if issue.side is None:
        yield "This run blames neither compiler, so there is nothing to file. --side addresses one anyway."
    elif issue.claim == "source":
        yield f"The cause is in the source, so no bug should be filed. --side {issue.side} writes one anyway."
    elif issue.claim == "none":
        yield "This run shows nothing against that compiler, so there is nothing to file."
    elif triage.source_cause:
        yield "The cause is in the source, so expect a maintainer to close this issue."
    elif issue.claim == "fixed" or (history and history.went):
        yield "The newer version does better. File this only to ask for the fix in the older one."
    elif issue.tracker and not history:
        build = run.sides[issue.side].build
        # A released toolchain that is not a fixed series is what `latest` stood for.
        if not is_released(build.toolchain) or build.toolchain in known_names():
            option = f"--{issue.side} {offline_family(build)}-{LATEST}"
            yield f"Maintainers will ask whether the newest version still does this. Compare with {option}."
    if history and (missing := " ".join(history.not_installed)):
        yield f"Maintainers will ask about other versions. To try them: isatool toolchain install {missing}"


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
