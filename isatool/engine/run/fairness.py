"""What differs between two sides besides the compiler, and could move their times."""

from collections.abc import Iterator, Mapping

from isatool.case.model import Array
from isatool.case.steps import Dispatch
from isatool.engine.run.runner import Runner
from isatool.results.fairness import Setting, build_settings, differing
from isatool.results.finding import SideName


def unfairness(runners: Mapping[SideName, Runner]) -> list[str]:
    return differing(_settings(runners["left"], runners["right"])) if len(runners) == 2 else []


def _settings(left: Runner, right: Runner) -> Iterator[Setting]:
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
    yield from build_settings((left.side.api, left.side.options), (right.side.api, right.side.options))
    habits = _habits(right)
    yield from ((what, habit, habits[what]) for what, habit in _habits(left).items())


def _kind(array: Array) -> str:
    return "a buffer" if array.image is None else "an image"


def _habits(runner: Runner) -> dict[str, str]:
    return {
        "Required subgroup size": str(runner.simd or "none"),
        "Memory": "the host's" if runner.off_device else "the device's",
        "Restored before each run": ", ".join(sorted(runner.restored)) or "nothing",
    }


def _group_size(dispatch: Dispatch) -> str:
    return "the driver's choice" if dispatch.group_size is None else _by(dispatch.group_size)


def _by(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size)).removesuffix("x1").removesuffix("x1")
