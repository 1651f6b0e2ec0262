"""Checks the sides' outputs against each other and against numpy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from isatool.base.errors import InputError
from isatool.base.registry import api_title, language_of
from isatool.case.binding import PLACE
from isatool.case.contents import Contents, same_bits
from isatool.case.model import Array, Bytes, DataFile, DeviceAddress, Scalar, Side
from isatool.case.storage import Values
from isatool.case.tolerance import Mismatch, Rerun, Tolerance, measure_allowances, tolerance_of
from isatool.results.finding import SideName
from isatool.results.verification import (
    REFERENCES,
    AcrossCases,
    Against,
    Check,
    Doubt,
    DoubtCause,
    Element,
    Status,
    Verification,
)

# A square root or a logarithm of the default fill is NaN half of the time, and still says enough.
_MOST_NANS = 0.6
# A mask of infinities is a result too, so they may be far more.
_FEWEST_FINITE = 0.1
# Fewer equal elements may be equal by chance.
_FEWEST_ALIKE = 4
_LARGE = 1024
_WIDEST_VECTOR = 4
# Changes in runs of this length are whole rows, and were not chosen by the data.
_ROW = 32


@dataclass(frozen=True)
class SideResult:
    side: Side
    inputs: Contents
    """The initial contents of the arrays that the side's kernels take."""
    outputs: Contents
    """The marked outputs, and every other array that the run changed, unless it is scratch."""
    unwritten: Mapping[str, Values] = field(default_factory=dict)
    """A mask, for each output that kept some of its poison."""
    expected: Contents = field(default_factory=dict)
    overruns: Mapping[str, str] = field(default_factory=dict)
    """Describes each array's out-of-bounds access, as in "writes past the end of y"."""
    has_floats: bool = False
    from_original: frozenset[str] = frozenset()
    """The names in `expected` whose values come from the kernel that this one is an edit of."""

    def after(self, name: str) -> Values | None:
        return self.outputs.get(name, self.inputs.get(name))


def require_comparable(left: Side, right: Side) -> None:
    for name, ours in left.arrays.items():
        theirs = right.arrays.get(name)
        if theirs and ours.output and theirs.output and ours.size != theirs.size:
            raise InputError(
                f"The output {name!r} has {ours.size:,} elements on the left and {theirs.size:,} on the "
                "right. Give outputs that cannot be compared different names."
            )


def verify(
    outcomes: Mapping[SideName, SideResult],
    doubts: Sequence[Doubt] = (),
    rerun: Rerun | None = None,
    independent: bool = False,
) -> Verification:
    """`doubts` are those that the runs raised. With no `rerun`, nothing is allowed beyond the tolerance."""
    faults = [fault for side, outcome in outcomes.items() for fault in _faults(side, outcome)]
    invalid = {(fault.side, fault.output) for fault in faults if fault.status != "out-of-bounds"}
    blamed_on_inputs = [fault for fault in faults if _may_be_due_to_inputs(fault, outcomes[fault.side].side)]
    faults = [fault for fault in faults if fault not in blamed_on_inputs]
    doubts = [*doubts, *map(_as_doubt, blamed_on_inputs)]
    compared = list(_comparisons(outcomes, invalid, independent))
    if rerun is not None:
        measure_allowances([mismatch for _, _, mismatch in compared], rerun)
    has_floats = any(outcome.has_floats for outcome in outcomes.values())
    unclear = {each: why for _, _, each in compared if (why := _why_unclear(each, outcomes, has_floats))}
    checks = [
        _check(side, against, each, outcomes) for side, against, each in compared if each not in unclear
    ]
    result = Verification(checks=faults + checks, doubts=list(doubts))
    failed = {check.output for check in result.failures}
    alone = bool(faults) or any(doubt.side not in outcomes for doubt in doubts)
    for side, outcome in outcomes.items():
        for name in outcome.outputs:
            own = [each for _, _, each in compared if each.name == name and side in each.computed]
            if (side, name) not in invalid and not (own and name in failed):
                result.doubts += _doubts(name, side, outcome, [unclear.get(each) for each in own], alone)
    if not result.checks and not result.doubts:
        message = "The kernels changed no buffer, so there is nothing to check."
        result.doubts += [Doubt(side=side, cause="unchanged", message=message) for side in outcomes]
    if independent and len(outcomes) == 2:
        result.across = _across(outcomes["left"], outcomes["right"], result)
    return result


def _have_same_arguments(left: SideResult, right: SideResult) -> bool:
    """True if two cases pass the same values under the same names. A place is no name."""
    ours, theirs = left.side.arguments, right.side.arguments
    if (
        ours.keys() != theirs.keys()
        or left.inputs.keys() != right.inputs.keys()
        or any(map(PLACE.fullmatch, ours))
    ):
        return False
    for name, argument in ours.items():
        other = theirs[name]
        if isinstance(argument, Array) and isinstance(other, Array):
            if (argument.type, argument.shape) != (other.type, other.shape):
                return False
            if name in left.inputs and not same_bits(left.inputs[name], right.inputs[name]).all():
                return False
        elif isinstance(argument, Array | Scalar | Bytes | DeviceAddress) and argument != other:
            return False
    return True


def _across(left: SideResult, right: SideResult, verification: Verification) -> AcrossCases:
    """Pairs the outputs by their values. Those of two cases may rightly differ, so that is no failure."""
    agreed = {
        each.output for each in verification.checks if each.against == "left" and each.status == "agrees"
    }
    doubted = {each.output for each in verification.doubts}
    pairs = {name: name for name in left.outputs if name in agreed - doubted and name in right.outputs}
    for name in (name for name in left.outputs if name not in pairs):
        spare = (other for other in right.outputs if other not in pairs.values())
        if partner := next((other for other in spare if _is_same_result(left, name, right, other)), None):
            pairs[name] = partner
    equal = 0 < len(pairs) == len(left.outputs) == len(right.outputs) and not verification.failures
    listed = ", ".join(f"the left's {ours} and the right's {theirs}" for ours, theirs in pairs.items())
    message = "The sides are two cases, each with its own inputs and checks. "
    if equal:
        message += f"They give the same results ({listed}), so they do equal work."
    elif pairs:
        message += f"Some results are the same ({listed}), but equal work is not known."
    else:
        message += "No result of one was shown to be a result of the other, so equal work is not known."
    return AcrossCases(same_results=pairs, equal_work=equal or None, message=message)


def _is_same_result(left: SideResult, name: str, right: SideResult, other: str) -> bool:
    """Compares the elements that either side wrote. Too few, or too uniform, could be alike by chance."""
    ours, theirs = left.outputs[name].reshape(-1), right.outputs[other].reshape(-1)
    if ours.size != theirs.size:
        return False
    written = _written(left, name) | _written(right, other)
    ours, theirs = ours[written], theirs[written]
    if ours.size < _FEWEST_ALIKE or why_trivial(name, ours, None):
        return False
    arrays = left.side.arrays[name], right.side.arrays[other]
    tolerance = max((tolerance_of(array, ours) for array in arrays), key=lambda each: each[:2])
    return not Mismatch(name, theirs, ours, tolerance, {}).positions.size


def _written(outcome: SideResult, name: str) -> Values:
    values = outcome.outputs[name]
    kept = same_bits(values, outcome.inputs[name]) if name in outcome.inputs else np.zeros(values.shape, bool)
    return ~kept.reshape(-1)


def _may_be_due_to_inputs(fault: Check, side: Side) -> bool:
    """Nobody chose the generated inputs of a recording, so a kernel may rightly make nothing of them."""
    return bool(side.recording and side.recording.generated) and fault.status in ("unchanged", "not-finite")


def _as_doubt(fault: Check) -> Doubt:
    cause: DoubtCause = "unchanged" if fault.status == "unchanged" else "not-finite"
    return Doubt(side=fault.side, cause=cause, output=fault.output, message=fault.message)


def _comparisons(
    outcomes: Mapping[SideName, SideResult], invalid: set[tuple[SideName, str]], independent: bool
) -> Iterator[tuple[SideName, Against, Mismatch]]:
    # The sides usually share their expected arrays, and a tolerance takes a pass over every element.
    tolerances: dict[tuple[Array, int], Tolerance] = {}
    for side, outcome in outcomes.items():
        for name, reference in outcome.expected.items():
            if name in outcome.outputs and (side, name) not in invalid:
                values, array = outcome.outputs[name], outcome.side.arrays[name]
                if (key := (array, id(reference))) not in tolerances:
                    tolerances[key] = tolerance_of(array, reference, outcome.inputs.get(name))
                against: Against = "recorded" if isinstance(array.expect, DataFile) else "numpy"
                against = "original" if name in outcome.from_original else against
                yield side, against, Mismatch(name, values, reference, tolerances[key], {side: values})
    if len(outcomes) < 2:
        return
    left, right = outcomes["left"], outcomes["right"]
    names = [*(left.outputs | right.outputs)]
    if independent:
        unchecked = [name for name in names if name not in left.expected or name not in right.expected]
        names = unchecked if unchecked and _have_same_arguments(left, right) else []
    for name in names:
        ours, theirs = left.after(name), right.after(name)
        if ours is None or theirs is None or ours.size != theirs.size:
            continue
        if invalid.isdisjoint((side, name) for side in outcomes):
            arrays = dict.fromkeys(each.side.arrays[name] for each in (left, right))
            fill = left.inputs.get(name)
            tolerance = max((tolerance_of(array, ours, fill) for array in arrays), key=lambda each: each[:2])
            yield "right", "left", Mismatch(name, theirs, ours, tolerance, {"left": ours, "right": theirs})


def _faults(side: SideName, outcome: SideResult) -> Iterator[Check]:
    """Yields the failures that need no reference to be seen."""

    def fault(name: str, status: Status, message: str, failing: int, first: Element | None = None) -> Check:
        array = outcome.side.arrays.get(name)
        return Check(
            output=name,
            side=side,
            against=None,
            status=status,
            elements=array.size if array else 0,
            failing=failing,
            first=first,
            message=message,
        )

    for name, access in outcome.overruns.items():
        message = f"The {side} side {access}. Check its bounds, and the size of {name}."
        yield fault(name, "out-of-bounds", message, failing=0)
    for name, values in outcome.outputs.items():
        if name in outcome.unwritten:
            mask = outcome.unwritten[name]
            failing, first = int(np.count_nonzero(mask)), _element(int(mask.argmax()), values, None)
            message = (
                f"The {side} side did not write {failing:,} of the {values.size:,} elements of {name}, first "
                f"{name}{first.index}. Check the launch size; if that is meant, give {name} a `fill`."
            )
            yield fault(name, "unwritten", message, failing, first)
        elif name in outcome.expected:
            continue
        elif _is_unchanged(name, outcome):
            message = (
                f"The {side} side left {name} as it was filled, so it proves nothing. "
                f"If {name} is an input, remove its `output`."
            )
            yield fault(name, "unchanged", message, values.size)
        elif not np.isfinite(values).any():
            unfilled = "" if name in outcome.inputs else f"If the kernel reads {name}, give it a `fill`. "
            message = (
                f"Every element of {name} is NaN or infinite on the {side} side, so it proves nothing. "
                f"{unfilled}Choose scalars and fills with which the arithmetic stays finite."
                + _guard_hint(outcome)
            )
            yield fault(name, "not-finite", message, values.size)


def _guard_hint(outcome: SideResult) -> str:
    """Explains a NaN in a language that has guard regions in place of robust buffer access."""
    language = language_of(outcome.side.source)
    guarded = "--robust" not in language.flags
    return f" In {api_title(language.api)}, a read outside a buffer gives NaN here." * guarded


def _why_unclear(mismatch: Mismatch, outcomes: Mapping[SideName, SideResult], has_floats: bool) -> str | None:
    """Says why a comparison shows neither that an output is right nor that it is wrong."""
    name, failing = mismatch.name, mismatch.positions.size
    if mismatch.is_too_coarse:
        return (
            f"The error that built-in functions are allowed is so large a part of {name} that it could hide "
            "a fault. Choose other fills, or set its `atol`."
        )
    if has_floats and mismatch.is_rare_rounding:
        return (
            f"{name} is off by 1 in {failing:,} of {mismatch.values.size:,} elements, as when floats are "
            "rounded either way. Set its `atol` to 1 if that is so, or to 0 to count it as a fault."
        )
    fill = outcomes[next(iter(mismatch.computed))].inputs.get(name)
    if not failing and fill is not None and mismatch.hides_update(fill):
        return (
            f"The kernels change {name} so little that the tolerance passed errors as large as the change. "
            "Choose scalars that make it larger, or set its `rtol` and `atol`."
        )
    return None


def _is_unchanged(name: str, outcome: SideResult) -> bool:
    return name in outcome.inputs and bool(same_bits(outcome.outputs[name], outcome.inputs[name]).all())


def _doubts(
    name: str, side: SideName, outcome: SideResult, compared: list[str | None], alone: bool
) -> Iterator[Doubt]:
    """Says why an output that did not fail is not shown to be right.

    `compared` says why each of its comparisons is unclear, if it is. `alone` says that a side gave no result.
    """
    values = outcome.outputs[name]
    if not compared:
        advice = "" if outcome.side.arrays[name].output else ", or `scratch = true` if it is not a result"
        message = f"There is nothing to check the {side} side's {name} against. Give it an `expect`{advice}."
        if alone:
            message = f"The {side} side's {name} has no `expect`, so it could not be checked alone."
        yield Doubt(side=side, cause="no-reference", output=name, message=message)
    elif unclear := next(filter(None, compared), None):
        yield Doubt(side=side, cause="imprecise", output=name, message=unclear)
    elif name not in outcome.expected:
        if trivial := why_trivial(name, values, outcome.inputs.get(name)):
            yield Doubt(side=side, cause=trivial[0], output=name, message=trivial[1])
    elif _is_unchanged(name, outcome) and outcome.outputs.keys().isdisjoint(outcome.side.views_of(name)):
        message = (
            f"{name} meets its `expect`, but did so before the run, so a kernel that does nothing would "
            "pass. Give it another `fill`."
        )
        yield Doubt(side=side, cause="unchanged", output=name, message=message)


def _check(
    side: SideName, against: Against, mismatch: Mismatch, outcomes: Mapping[SideName, SideResult]
) -> Check:
    name, values, (rtol, atol, _) = mismatch.name, mismatch.values, mismatch.tolerance
    other = REFERENCES[against]
    failing, first = mismatch.positions.size, None
    message = f"{name} on the {side} side agrees with {other}."
    if failing:
        first = _element(int(mismatch.positions[0]), values, mismatch.reference)
        message = (
            f"{name}{first.index} is {first.value} on the {side} side, but {other} gives {first.reference}. "
            f"{failing:,} of {values.size:,} elements differ (rtol {rtol:.3g}, atol {atol:.3g})."
        )
        message += "".join(
            _guard_hint(outcomes[each])
            for each, own in mismatch.computed.items()
            if np.isnan(own.flat[mismatch.positions[0]])
        )
        if not any(outcomes[each].side.arrays[name].output for each in mismatch.computed):
            message += f" If {name} is not a result, give it `scratch = true`."
    return Check(
        output=name,
        side=side,
        against=against,
        status="differs" if failing else "agrees",
        elements=values.size,
        failing=failing,
        allowed=mismatch.allowed,
        first=first,
        max_error=mismatch.max_error,
        rtol=rtol,
        atol=atol,
        message=message,
    )


def _element(position: int, values: Values, reference: Values | None) -> Element:
    return Element(
        index=[int(axis) for axis in np.unravel_index(position, values.shape)],
        value=str(values.flat[position]),
        reference=None if reference is None else str(reference.flat[position]),
    )


def why_trivial(name: str, values: Values, fill: Values | None) -> tuple[DoubtCause, str] | None:
    """Says why an output with no `expect` proves nothing. Elements that kept their fill are ignored."""
    written = span = values.reshape(-1)
    if fill is not None:
        changed = np.flatnonzero(~same_bits(written, fill.reshape(-1)))
        written, runs = written[changed], 1 + np.count_nonzero(np.diff(changed) > 1)
        # Scattered changes, such as those of a clamp in place, say something even if they are all alike.
        span = written if written.size >= _ROW * runs else span[changed[0] : changed[-1] + 1]
    nans, finite = np.count_nonzero(np.isnan(written)), np.count_nonzero(np.isfinite(written))
    if nans > _MOST_NANS * written.size or finite < _FEWEST_FINITE * written.size:
        return "not-finite", (
            f"{written.size - finite:,} of the {written.size:,} elements written to {name} are NaN or "
            "infinite, which proves little. Choose scalars and fills with which the arithmetic stays finite."
        )
    for lanes in range(1, min(_WIDEST_VECTOR, span.size) + 1):
        vectors = span[: span.size // lanes * lanes].reshape(-1, lanes)
        first = np.sort(vectors[: 2 * _FEWEST_ALIKE + 1], axis=0)
        usual = first[len(first) // 2]
        others = np.count_nonzero(vectors != usual)
        alike = others < _FEWEST_ALIKE if span.size >= _LARGE else not others
        if alike and (len(vectors) >= _FEWEST_ALIKE or not span.any()):
            which = f"All but {others} of the" if others else "All"
            value = f"are {usual[0]}" if lanes == 1 else f"repeat {', '.join(map(str, usual))}"
            return "constant", (
                f"{which} elements written to {name} {value}, which proves nothing. "
                "Choose scalars and fills that make it vary, or give it an `expect`."
            )
    return None
