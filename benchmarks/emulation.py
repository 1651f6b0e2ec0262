"""Emulates cases, and says which verify, where the others stop, and how long each takes.

Run it from the repository's root: python -m benchmarks.emulation [CASE ...] --target T --toolchain X

A CASE is a bundled name, a file, a folder of cases, or a saved run, whose own listings are then run. With no
toolchain, each side gets the newest for the target. Nothing is taken from the cache of emulations.
A source counts as verified only if every case of it is.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from isatool.base.errors import IsatoolError
from isatool.base.run_folder import RUN_FILE
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.interface import Interfaces, KernelInterface
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.compilers.compiler import compiles_for
from isatool.compilers.intel.uploaded import GENERATIONS
from isatool.compilers.offline import OfflineCompiler, compiles_api
from isatool.compilers.targets import TARGETS, IntelTarget, find_target
from isatool.engine.emulation.across import SideReport, checked_across
from isatool.engine.emulation.job import Effort, job_of
from isatool.engine.emulation.side import emulate_side
from isatool.engine.launch import launch_shape_before_building
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.saved_run import load_run

DEADLINE = 120.0
Built = tuple[Case, dict[SideName, Listing], Interfaces]


def cases_in(names: list[str]) -> Iterator[str]:
    for name in names or bundled_cases():
        is_folder = Path(name).is_dir() and not Path(name, RUN_FILE).exists()
        yield from map(str, sorted(Path(name).glob("*.toml"))) if is_folder else [name]


def saved(folder: Path) -> Built:
    run = load_run(folder)
    listings = {
        name: Listing(
            text=(folder / side.files.listing).read_text(),
            build=side.build,
            intermediates={Path(each).name: (folder / each).read_text() for each in side.files.intermediates},
        )
        for name, side in run.sides.items()
    }
    interfaces = {
        name: msgspec.json.decode((folder / side.files.interfaces).read_bytes(), type=list[KernelInterface])
        for name, side in run.sides.items()
        if side.files.interfaces
    }
    return load_case(folder / run.case_file), listings, interfaces


def builds_of(arguments: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    """Yields each target, with the toolchains that its sides choose from."""
    if not arguments.every_intel_build:
        yield from ((target, arguments.toolchain) for target in arguments.target or ["tgl"])
        return
    for target in map(find_target, arguments.target) if arguments.target else TARGETS.values():
        if isinstance(target, IntelTarget) and target.generation in GENERATIONS:
            yield from ((target.name, [toolchain]) for toolchain in target.toolchains)


def compiled(name: str, target: str, wanted: list[str], arguments: argparse.Namespace) -> Built:
    case = load_case(name, BuildOptions(defines=dict(each.split("=", 1) for each in arguments.define)))
    listings = {}
    for side_name, side in case.sides.items():
        toolchains = [each for each in wanted if compiles_api(each, side.api)]
        is_wanted = arguments.side in (None, side_name) and (toolchains or not wanted)
        if is_wanted and compiles_for(target, side.api):
            try:
                compiler = OfflineCompiler(variant_of(side), next(iter(toolchains), None), target, DEADLINE)
                shape = launch_shape_before_building(case, side_name, DEADLINE)
                listings[side_name] = shape.applied_to(compiler.compile())
            except IsatoolError as error:
                print(f"{case.name:28} {side_name:5} does not build: {str(error).splitlines()[0]}")
    return case, listings, {}


def emulated(built: Built, arguments: argparse.Namespace) -> Iterator[tuple[SideName, Emulated, float]]:
    case, listings, interfaces = built
    effort = Effort(*[float("inf")] * len(Effort._fields)) if arguments.whole else Effort()
    reports, seconds = {}, {}
    for name in (name for name in listings if arguments.side in (None, name)):
        start = time.process_time()
        try:
            job = job_of(case, name, listings, interfaces.get(name), effort, DEADLINE)
            if arguments.verify_only and job.small:
                job = job._replace(real=job.small, small=None, effort=effort._replace(whole=effort.needed))
            reports[name] = emulate_side(job)
        except Exception as error:
            if arguments.raising:
                raise
            reports[name] = SideReport(Emulated(verified=None, reason=f"{type(error).__name__}: {error}"), {})
        seconds[name] = time.process_time() - start
    for name, result in checked_across(case, reports).items():
        yield name, result, seconds[name]


def measure(target: str, toolchains: list[str], arguments: argparse.Namespace) -> Counter[str]:
    statuses, sources = Counter[str](), dict[bytes, bool]()
    for given in cases_in(arguments.cases):
        built = saved(Path(given)) if Path(given).is_dir() else compiled(given, target, toolchains, arguments)
        case, listings, _ = built
        for name, result, seconds in emulated(built, arguments):
            statuses[result.status] += 1
            source = case.sides[name].source.read_bytes()
            sources[source] = sources.get(source, True) and bool(result.verified)
            checked = (
                result.checked and f"checked {result.checked.workgroups}/{result.checked.launched_workgroups}"
            )
            profiled = result.executions and f"profiled {result.workgroups}/{result.launched_workgroups}"
            faults = [fault.message for fault in result.faults[:2]]
            details = "  ".join(filter(None, [checked, profiled or None, result.reason, *faults]))
            print(f"{case.name:28} {name:5} {result.status:12} {seconds:5.2f} s  {details}", flush=True)
            if result.line:
                print(" " * 8, listings[name].text.split("\n")[result.line - 1].strip())
    build = " ".join([target, *toolchains])
    print(
        f"{build}: {summary(statuses)}. {sum(sources.values())} of {len(sources)} sources verify.", flush=True
    )
    return statuses


def summary(statuses: Counter[str]) -> str:
    return f"{statuses.total()} sides, {', '.join(f'{count} {status}' for status, count in statuses.items())}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--target", action="append", default=[])
    parser.add_argument("--toolchain", action="append", default=[], help="Sides of other APIs are left out.")
    parser.add_argument("--every-intel-build", action="store_true", help="Each toolchain, Gen12 to Xe3.")
    parser.add_argument("--side", choices=["left", "right"])
    parser.add_argument("-D", dest="define", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--whole", action="store_true", help="Run every workgroup, however long it takes.")
    parser.add_argument("--verify-only", action="store_true", help="Take no profile at the real size.")
    parser.add_argument(
        "--raise", dest="raising", action="store_true", help="Stop at the emulator's own faults."
    )
    arguments = parser.parse_args()
    statuses = [measure(*build, arguments) for build in builds_of(arguments)]
    if len(statuses) > 1:
        print(f"In all: {summary(sum(statuses, Counter()))}.")


if __name__ == "__main__":
    main()
