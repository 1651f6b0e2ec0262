"""A source or a case, compiled as a comparison would compile it."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import caveats, is_source
from isatool.case.build_options import SeveralKernels
from isatool.case.defines import avoid_redefinitions
from isatool.case.load import with_reference
from isatool.case.model import Case
from isatool.engine.analysis import analyse_listing
from isatool.engine.emulation.case import emulate_case
from isatool.engine.launch import LaunchShape, launch_shape_before_building
from isatool.engine.listings import Listings, gather_from_gpu, gather_listings
from isatool.engine.toolchains import install_to_compile, offline_compilers
from isatool.results.finding import SideName
from isatool.results.inspection import BuildInspection
from isatool.workflows.inputs import open_case
from isatool.workflows.inspect.listings import InputFile, inspect_files
from isatool.workflows.inspect.planning import BuildPlan, Planner
from isatool.workflows.inspect.request import Request
from isatool.workflows.quoting import shown


def inspect_kernels(name: str, request: Request) -> tuple[BuildInspection, list[InputFile]]:
    if request.jobs is not None:
        raise InputError("--jobs is for a folder, and has no effect on one source or case.")
    planner = Planner(request)
    case = avoid_redefinitions(open_case(name, request.options))
    plan = planner.plan(case)
    planner.refuse_idle_options([(case, plan)])
    try:
        files = list(_built(case, plan, planner))
    except SeveralKernels as error:
        if not is_source(Path(name)):
            raise
        cases = (open_case(name, replace(request.options, entry=entry)) for entry in error.names)
        files = [file for each in cases for file in _built(each, plan, planner)]
    builds = [file.listing.build for file in files if file.listing]
    notes = [*filter(None, [plan.note]), *caveats(build.source for build in builds)]
    return BuildInspection(programs=inspect_files(files).programs, builds=builds, notes=notes), files


def _built(case: Case, plan: BuildPlan, planner: Planner) -> Iterator[InputFile]:
    request = planner.request
    for built in _gathered(case, plan, planner):
        if built.failure:
            raise built.failure
        emulations = emulate_case(case, built.listings, deadline=request.timeout) if request.run else {}
        for name, listing in sorted(built.listings.items()):
            analysis = analyse_listing(listing, built.widths_to_analyse(name), emulations.get(name))
            file = shown(case.sides[name].source)
            yield InputFile(file, listing.text, [analysis.program], analysis, listing=listing)


def _gathered(case: Case, plan: BuildPlan, planner: Planner) -> Iterator[Listings]:
    deadline = planner.request.timeout
    if plan.gpu:
        yield gather_from_gpu(case, plan.gpu.selector, deadline)
        return
    together = len(plan.targets) == len(case.sides) and len(set(plan.targets.values())) == 1
    for part in [case] if together else [with_reference(case, name, None) for name in plan.targets]:
        target = plan.targets[next(iter(part.sides))]
        named = {name: planner.toolchain(side, target) for name, side in part.sides.items()}
        toolchains: dict[SideName, str] = {name: each for name, each in named.items() if each}
        install_to_compile(part, offline_compilers(part, toolchains, target))
        built = gather_listings(part, None, toolchains, target, deadline, toolchain_flag="--toolchain")
        for name in () if together else built.listings:
            # A kernel that leaves its workgroup size open takes that of the other side.
            shape = LaunchShape(launch_shape_before_building(case, name, deadline).group_size)
            built.listings[name] = shape.applied_to(built.listings[name])
            built.other_widths[name] = [*map(shape.applied_to, built.other_widths[name])]
        yield built
