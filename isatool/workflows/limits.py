"""Holds a row to limits."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from isatool.analysis.diff.ratio import rounded
from isatool.analysis.findings import RULES
from isatool.analysis.wording import listed, sentence
from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.base.wording import number
from isatool.engine.cost import NOT_UNDERSTOOD, compare_costs, same_shape
from isatool.engine.toolchains import names_in
from isatool.report.view.sheets.wording import GUESSED, change, describe_spills
from isatool.report.view.wording import duration
from isatool.results.finding import Origin
from isatool.results.limits import Breach, Limits
from isatool.results.row import Row

FINDINGS = {rule.id: rule.origin for rule in RULES}
"""Those that one build can show."""
SCHEDULERS = ("latency-sensitive", "top-down", "non-lifo", "none", "lifo")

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


def breaches(row: Row, limits: Limits, reference: Row | None, *, edited: bool = False) -> list[Breach]:
    """Of a row that compiled. With no reference, the limits that need one are left out.

    `edited` says that the reference may have been built from another source.
    """
    found = []
    for name in limits.findings:
        if not row.tells_of(name):
            message = f"Whether it has {name} cannot be told: {NOT_UNDERSTOOD}."
            found.append(Breach(limit=name, message=message, origin=FINDINGS[name], certain=False))
        elif name in (row.findings or ()):
            found.append(Breach(limit=name, message=_has(row, name), origin=FINDINGS[name]))
    if row.reported.scheduler in limits.schedulers:
        message = f"It is scheduled {row.reported.scheduler}, as SIMD{row.simd_width}."
        found.append(Breach(limit="scheduler", message=message, origin="reported"))
    for name, text in limits.most.items():
        if not is_relative(text):
            outcomes = _over(name, text, row, None)
        elif reference and name == "cost":
            outcomes = _cost_over(float(text.rstrip("% ")), row, reference, edited)
        elif reference:
            outcomes = _over(name, text, row, reference)
        else:
            continue
        found += [
            Breach(limit=name, message=message, origin=FIGURES[name].origin, certain=certain)
            for message, certain in outcomes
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
    if value is None:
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
        return NOT_UNDERSTOOD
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


def _is_within(row: Row, reference: Row, most: float) -> bool:
    """Whether it keeps the limit against the reference less some one loop, as when that was deleted."""
    parts = reference.estimated.parts or []
    for start in range(1, len(parts) if len(row.estimated.parts or parts) < len(parts) else 0):
        stop = next(
            (at for at in range(start + 1, len(parts)) if parts[at].depth <= parts[start].depth), None
        )
        rest = [*parts[:start], *(parts[stop:] if stop else ())]
        ratio = compare_costs(
            replace(reference, estimated=replace(reference.estimated, parts=rest)), row, edited=True
        )
        if not isinstance(ratio, str) and max(min(ratio.core), ratio.worst[0]) <= most:
            return True
    return False


def _cost_over(percent: float, row: Row, reference: Row, edited: bool) -> Iterator[tuple[str, bool]]:
    """A cost that keeps the limit only at the guessed trip counts is not shown to keep it."""
    ratio, most = compare_costs(reference, row, edited=edited), 1 + percent / 100
    over = f"over the limit of +{percent:g}%"
    if isinstance(ratio, str):
        if row.code != reference.code and not _is_within(row, reference, most):
            yield f"Its cost cannot be compared: {ratio}.", False
    elif min(ratio.core) > most:
        cause = f" {sentence(listed(ratio.differences))}" if ratio.differences else ""
        basis = " for equal work" * ratio.equal_work
        rise = GUESSED * bool(ratio.assumption) + change(rounded(ratio.core))
        yield (
            f"Its cost in the core{basis} changed by {rise}, {over}.{cause}",
            True,
        )
    elif ratio.worst[0] > most:
        rise, when = change((ratio.worst[0],) * 2), ratio.worst[1]
        yield (
            f"Its cost changed by at least {rise} {when}, {over}. The listing does not rule that out.",
            False,
        )
