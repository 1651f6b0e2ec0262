"""Holds a row to limits."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from isatool.analysis.findings import RULES
from isatool.report.view.sheets.wording import change, describe_spills
from isatool.report.view.wording import duration
from isatool.results.errors import InputError
from isatool.results.finding import Origin
from isatool.results.limits import Breach, Limits
from isatool.results.row import Row
from isatool.results.spelling import suggestion
from isatool.results.wording import number
from isatool.workflows.batch.cost import cost_ratio, same_shape
from isatool.workflows.batch.toolchains import names_in

FINDINGS = {rule.id: rule.origin for rule in RULES}
"""Those that one build can show."""
SCHEDULERS = ("latency-sensitive", "top-down", "non-lifo", "none", "lifo")

_NOT_UNDERSTOOD = "part of its listing is not understood"
_AMOUNT = re.compile(r"\+?(\d{1,12}(?:\.\d*)?(?:e-?\d{1,2})?|\.\d+)\s*(%?)", re.ASCII)


class _Figure(NamedTuple):
    origin: Origin
    of: Callable[[Row], float | None]
    per_thread: bool = False
    """It grows with the SIMD width and with unrolling, so a rise means something only if those are equal."""


FIGURES = {
    "cost": _Figure("estimated", lambda row: (row.estimated.cycles_per_unit or [None])[0]),
    "time": _Figure("measured", lambda row: row.measured.seconds if row.measured else None),
    "instructions": _Figure("counted", lambda row: row.counted.instructions, per_thread=True),
    "sends": _Figure("counted", lambda row: row.counted.sends, per_thread=True),
    "cycles": _Figure("reported", lambda row: row.reported.cycles, per_thread=True),
    "spills": _Figure("reported", lambda row: row.reported.spills),
    "registers": _Figure("estimated", lambda row: row.estimated.max_live_registers),
}


def validated(given: Limits | None) -> Limits:
    """A mistyped limit could never be broken, and would pass for ever.

    From Python, a lone name may stand for a tuple, and a number for its text.
    """
    given = given or Limits()
    limits = Limits(
        findings=tuple(names_in(given.findings)),
        schedulers=tuple(names_in(given.schedulers)),
        most={name: str(amount).strip() for name, amount in given.most.items()},
    )
    named = (
        ("finding of one build", limits.findings, FINDINGS),
        ("scheduler mode", limits.schedulers, SCHEDULERS),
        ("figure", limits.most, FIGURES),
    )
    for kind, names, known in named:
        for name in names:
            if name not in known:
                raise InputError(f"{name!r} is not a {kind}. {suggestion(name, known)}")
    for name, text in limits.most.items():
        if not _AMOUNT.fullmatch(text):
            raise InputError(f"{text!r} is no limit. Write {name}=NUMBER, or a rise such as {name}=+5%.")
        if text.startswith("+") and not is_relative(text):
            raise InputError(f"{name}={text}: a rise is in percent, as in {text}%. A number has no plus.")
    return limits


def is_relative(text: str) -> bool:
    return text.endswith("%")


def breaches(row: Row, limits: Limits, reference: Row | None) -> list[Breach]:
    """Of a row that compiled. With no reference, the limits that need one are left out."""
    found = []
    for name in limits.findings:
        if not row.tells_of(name):
            message = f"Whether it has {name} cannot be told: {_NOT_UNDERSTOOD}."
            found.append(Breach(limit=name, message=message, origin=FINDINGS[name], certain=False))
        elif name in (row.findings or ()):
            found.append(Breach(limit=name, message=_has(row, name), origin=FINDINGS[name]))
    if row.reported.scheduler in limits.schedulers:
        message = f"It is scheduled {row.reported.scheduler}, as SIMD{row.simd_width}."
        found.append(Breach(limit="scheduler", message=message, origin="reported"))
    for name, text in limits.most.items():
        if reference or not is_relative(text):
            found += [
                Breach(limit=name, message=message, origin=FIGURES[name].origin, certain=certain)
                for message, certain in _over(name, text, row, reference if is_relative(text) else None)
            ]
    return found


def _has(row: Row, finding: str) -> str:
    if finding == "spills":
        return f"It has {describe_spills(row)}, as SIMD{row.simd_width}."
    mode = f" ({row.reported.scheduler})" if finding == "fallback-scheduler" else ""
    return f"It has the finding {finding}{mode}."


def _over(name: str, text: str, row: Row, reference: Row | None) -> Iterator[tuple[str, bool]]:
    """A message, and whether the limit is known to be broken."""
    amount, value = float(text.rstrip("% ")), FIGURES[name].of(row)
    show = duration if name == "time" else number
    if name == "cost" and reference:
        yield from _cost_over(amount, row, reference)
    elif value is None:
        yield f"The limit on {name} cannot be checked: {_why_unknown(name, row)}.", False
    elif reference is None:
        if _least(name, row, value) > amount:
            yield f"Its {name} figure is {show(value)}, over the limit of {text}.", True
    elif reason := _not_comparable(name, row, reference):
        yield f"The limit on {name} cannot be checked: {reason}.", False
    else:
        before = FIGURES[name].of(reference) or 0
        if _least(name, row, value) > before * (1 + amount / 100) * (1 + 1e-9):
            rise = f" ({change((value / before,) * 2)})" if before else ""
            went = f"from {show(before)} to {show(value)}{rise}"
            yield f"Its {name} figure rose {went}, over the limit of +{amount:g}%.", True


def _why_unknown(name: str, row: Row) -> str:
    if name == "time":
        return "nothing was timed on a GPU"
    if FIGURES[name].origin == "estimated" and not row.understood:
        return _NOT_UNDERSTOOD
    return f"{row.toolchain} gives none for it"


def _least(name: str, row: Row, value: float) -> float:
    """A time is over a limit only if all of its confidence interval is."""
    interval = row.measured.seconds_ci if name == "time" and row.measured else None
    return interval[0] if interval else value


def _not_comparable(name: str, row: Row, reference: Row) -> str | None:
    if FIGURES[name].of(reference) is None:
        return "the reference has no such figure"
    if name == "time" and row.measured and reference.measured:
        there = reference.measured.device
        return None if there == row.measured.device else f"the reference was timed on {there}"
    if FIGURES[name].per_thread and not same_shape(reference, row):
        return "its SIMD width, its loops or their unrolling changed, so the counts are of unequal work"
    return None


def _cost_over(percent: float, row: Row, reference: Row) -> Iterator[tuple[str, bool]]:
    ratio = cost_ratio(reference, row)
    if ratio is None and row.code != reference.code:
        if not row.understood:
            why = _NOT_UNDERSTOOD
        elif not reference.understood:
            why = "part of the reference's listing was not understood"
        else:
            why = "its hot loop is not shown to do the reference's work"
        yield f"Its cost cannot be compared: {why}.", False
    elif ratio and ratio[0] > 1 + percent / 100:
        yield f"Its cost for equal work changed by {change(ratio)}, over the limit of +{percent:g}%.", True
