"""Copies between devices, as one matrix for each API and route."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from isatool.base.wording import number
from isatool.results.probe import Measurement, ProbeRun

_ROUTES = {"direct": "asked for as direct", "staged": "staged by hand", "unflagged": "to an unflagged buffer"}


class Matrix(NamedTuple):
    title: str
    labels: list[str]
    """Of the rows, which are the sources, and likewise of the columns."""
    cells: list[list[Measurement | None]]


def matrices(run: ProbeRun) -> Iterator[Matrix]:
    apis = {device.label: device.api for device in run.devices}
    groups: dict[tuple[str | None, str], dict[tuple[str, str], Measurement]] = defaultdict(dict)
    for each in run.measurements:
        if each.setup.peer:
            groups[apis.get(each.device), each.setup.pattern or ""][each.device, each.setup.peer] = each
    for (_, route), copies in groups.items():
        if any(each.status != "unsupported" for each in copies.values()):
            labels = sorted({label for ends in copies for label in ends})
            cells = [[copies.get((source, destination)) for destination in labels] for source in labels]
            yield Matrix(f"peer copies, {_ROUTES.get(route, route)}", labels, cells)


def cell_text(copy: Measurement) -> str:
    """A route that is only the likeliest has a question mark."""
    if copy.value is None:
        return copy.status
    if copy.route is None:
        return number(copy.value)
    answer = (
        copy.route.answer if copy.route.proven or copy.route.answer == "unknown" else f"{copy.route.answer}?"
    )
    return f"{number(copy.value)} {answer}"


def letter(position: int) -> str:
    return (letter(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)
