"""Checks the outputs that have no `expect` against those of the other side."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from isatool.case.checking import why_trivial
from isatool.case.model import Array, Case
from isatool.case.storage import Values
from isatool.case.tolerance import Mismatch, tolerance_of
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName

Verdict = tuple[bool | None, str | None]


class Unchecked(NamedTuple):
    """An output that has no `expect`."""

    array: Array
    values: Values
    positions: Values | None
    """The flat indices of `values`, if only a sample was run."""


class SideReport(NamedTuple):
    emulated: Emulated
    """Its verdict is on all but the unchecked outputs."""
    unchecked: dict[str, Unchecked]


def checked_across(case: Case, reports: Mapping[SideName, SideReport]) -> dict[SideName, Emulated]:
    """Where the sides differ, both are suspected."""
    emulations = {}
    for name, (emulated, unchecked) in reports.items():
        other = next((each.unchecked for key, each in reports.items() if key != name), {})
        verdicts = [(emulated.verified, emulated.reason)]
        verdicts += [
            _compared(output, ours, None if case.independent else other.get(output))
            for output, ours in unchecked.items()
        ]
        verified, reason = min(verdicts, key=lambda each: (False, None, True).index(each[0]))
        if verified is False:
            emulated = Emulated(verified=False, checked=emulated.checked, faults=emulated.faults)
        emulations[name] = replace(emulated, verified=verified, reason=reason)
    return emulations


def _compared(name: str, ours: Unchecked, theirs: Unchecked | None) -> Verdict:
    if theirs is None or theirs.array.size != ours.array.size:
        return None, f"There is nothing to check {name} against. Give it an `expect`."
    values, others = _shared(ours, theirs), _shared(theirs, ours)
    if not values.size:
        return (
            None,
            f"The two sides' sampled workgroups write different parts of {name}. Give it an `expect`.",
        )
    tolerances = (tolerance_of(ours.array, values), tolerance_of(theirs.array, others))
    mismatch = Mismatch(name, values, others, max(tolerances, key=lambda each: each[:2]), {})
    if not mismatch.positions.size:
        if why_trivial(name, values, None):
            return None, f"{name} is nearly all one value, or not finite, which proves nothing."
        return True, None
    if mismatch.is_within_reach():
        return None, f"The sides' {name} differ by no more than rounding may explain. Give it an `expect`."
    return (
        False,
        f"{mismatch.positions.size:,} of {values.size:,} elements of {name} differ between the sides.",
    )


def _shared(ours: Unchecked, theirs: Unchecked) -> Values:
    """Returns our values of the elements that both sides have."""
    values = ours.values.reshape(-1)
    if theirs.positions is None:
        return values
    shared: Values = values[
        theirs.positions if ours.positions is None else np.isin(ours.positions, theirs.positions)
    ]
    return shared
