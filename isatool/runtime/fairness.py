"""What differs between two sides besides the compiler, and could move their times."""

from collections.abc import Iterator, Mapping

from isatool.case.model import Array
from isatool.case.steps import Dispatch
from isatool.results.finding import SideName
from isatool.runtime.runner import Runner

_FAST_MATH = {
    "-cl-fast-relaxed-math",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-denorms-are-zero",
    "-cl-mad-enable",
}


def unfairness(runners: Mapping[SideName, Runner]) -> list[str]:
    if len(runners) < 2:
        return []
    left, right = runners["left"], runners["right"]
    found = [
        f"{what}: {ours} on the left, {theirs} on the right."
        for what, ours, theirs in _settings(left, right)
        if ours != theirs
    ]
    return list(dict.fromkeys(found))


def _settings(left: Runner, right: Runner) -> Iterator[tuple[str, object, object]]:
    yield "Launches", len(left.dispatches), len(right.dispatches)
    if len(left.dispatches) == len(right.dispatches):
        for ours, theirs in zip(left.dispatches, right.dispatches, strict=True):
            yield "Workgroup size", _group_size(ours), _group_size(theirs)
            yield "Work-items", _by(ours.items), _by(theirs.items)
    for name, value in left.side.parameters.items():
        yield f"The parameter {name}", value, right.side.parameters[name]
    for name, array in left.side.arrays.items():
        other = right.side.arrays.get(name)
        if other is not None and not array.output:
            yield f"The type of {name}", array.type, other.type
            yield f"The memory of {name}", _kind(array), _kind(other)
            yield f"The fill of {name}", "one", "one" if array.fill == other.fill else "another"
    habits = _habits(right)
    yield from ((what, habit, habits[what]) for what, habit in _habits(left).items())


def _kind(array: Array) -> str:
    return "a buffer" if array.image is None else "an image"


def _habits(runner: Runner) -> dict[str, str]:
    options, opencl = runner.side.options, runner.side.api == "opencl"
    switches = options.cl_options.split() if opencl else []
    return {
        "Fast math": " ".join(sorted(_FAST_MATH.intersection(switches))) or "not asked for",
        "Optimisation": "off" if "-cl-opt-disable" in switches else "on",
        "Robust buffer access": "on" if options.robust and not opencl else "off",
        "Required subgroup size": str(runner.simd or "none"),
        "Memory": "the host's" if runner.off_device else "the device's",
        "Restored before each run": ", ".join(sorted(runner.in_place)) or "nothing",
    }


def _group_size(dispatch: Dispatch) -> str:
    return "the driver's choice" if dispatch.group_size is None else _by(dispatch.group_size)


def _by(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size)).removesuffix("x1").removesuffix("x1")
