"""One side's program, with the commands that build it and make the driver print its listing."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from isatool.apis.reproducer import FOLDER, SHARED_HEADER, HostCode, HostKernel, host_of, relative_to_run
from isatool.base.errors import IsatoolError
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.compilers.intel.igc import runtime_flags
from isatool.compilers.targets import find_target
from isatool.languages.protocol import front_end_of
from isatool.report.issue.model import Steps
from isatool.report.issue.steps import assignments
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.results.listing import Build
from isatool.results.shrink import STEM, Shrunk
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.bug.reproducer.inputs import PERIOD
from isatool.workflows.bug.reproducer.launches import LISTED, Launches, launches_of, listed_code
from isatool.workflows.compare.saved import offline_toolchain


class Reproducer(NamedTuple):
    files: dict[str, bytes]
    steps: Steps
    notes: list[str]


def reproducer(run: Comparison, name: SideName, folder: Path, case: Case | None) -> Reproducer:
    """`folder` holds the run. With no `case`, or one with no sizes, the program only builds the kernel."""
    code, launches, notes = listed_code(run, name, folder, case), None, []
    if case is not None and case.runnable:
        try:
            launches = launches_of(case, name, run, folder)
        except IsatoolError as error:
            cause = str(error).replace(f"{folder}/", "").rstrip(".")
            notes.append(f"{FOLDER}/{name}.c builds its kernel, but does not run it: {cause}.")
    return _program(run, name, name, code, folder, launches)._replace(notes=notes)


def shrunk_reproducer(run: Comparison, shrunk: Shrunk, folder: Path) -> Reproducer:
    """The program only builds the kernel."""
    side = load_case(folder / shrunk.case).sides[shrunk.side]
    code = front_end_of(side.source).load(variant_of(side), DEFAULT_DEADLINE)
    return _program(run, shrunk.side, STEM, code, folder, None)


def _program(
    run: Comparison, side: SideName, name: str, code: Any, folder: Path, launches: Launches | None
) -> Reproducer:
    build, stem = run.sides[side].build, f"{FOLDER}/{name}"
    host = host_of(build.api)
    built = host.build(HostKernel(LISTED, build.entry or "main", code), stem, folder)
    # The shrunk kernel's files are in a folder of its name.
    program = f"{name}-kernel" if name == STEM else name
    dump = offline = None
    if (dialect := run.program(side).dialect) in ("mesa", "iga"):
        dumping = assignments(_dump_variables(name, build, by_igc=dialect == "iga"))
        dump = f"{dumping}./{program}{' --build-only' if launches else ''}"
        if dialect == "iga" and build.target:
            igc1 = offline_toolchain(build).startswith("igc-1.")
            flags = runtime_flags(find_target(build.target), igc1)
            options = relative_to_run(code.options, folder)
            offline = dumping + shlex.join(
                ["ocloc", "compile", "-file", f"{stem}.cl", *flags, "-options", options]
            )
    steps = Steps(
        build=f"{host.COMPILER} -o {program} {stem}.c {host.LIBRARIES}",
        dump=dump,
        run=f"{assignments(build.variables)}./{program}" if launches else None,
        offline=offline,
    )
    files = built.files | (launches.built.files if launches else {})
    files[f"{stem}.c"] = _main(f"{steps.build} && ./{program}", host.HEADER.name, built, launches).encode()
    files |= {f"{FOLDER}/{header.name}": header.read_bytes() for header in (SHARED_HEADER, host.HEADER)}
    return Reproducer(files, steps, [])


def _dump_variables(name: str, build: Build, by_igc: bool) -> dict[str, str]:
    """A kernel that comes from a driver's cache is not dumped."""
    if by_igc:
        hooks = {
            "IGC_ShaderDumpEnable": "1",
            "IGC_DumpToCustomDir": f"{name}-dump/",
            "NEO_CACHE_PERSISTENT": "0",
        }
    else:
        flags = ",".join(filter(None, ["cs", build.variables.get("INTEL_DEBUG")]))
        hooks = {"INTEL_DEBUG": flags, "MESA_SHADER_CACHE_DISABLE": "true"}
    return build.variables | hooks


def _main(usage: str, header: str, built: HostCode, launches: Launches | None) -> str:
    comments = [f"In the archive's top folder: {usage}"]
    if launches:
        stop = HostCode([], ['if (argc > 1 && !strcmp(argv[1], "--build-only")) return 0;', ""], {})
        built = built.followed_by(stop).followed_by(launches.built).followed_by(HostCode([], ["run();"], {}))
        if not launches.exact_inputs:
            comments.append(f"To keep the archive small, large random inputs repeat after {PERIOD} elements.")
    body = [*dict.fromkeys(built.before), "open_device();", *built.statements]
    lines = [
        *(f"/* {comment} */" for comment in comments),
        f'#include "{header}"',
        "",
        f"int main({'int argc, char **argv' if launches else 'void'}) {{",
        *(line and f"    {line}" for line in body),
        "}",
    ]
    return "\n".join(lines) + "\n"
