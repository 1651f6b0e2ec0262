"""Checks a row against limits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from isatool.analysis.diff.ratio import Ratio
from isatool.analysis.findings import RULES
from isatool.base.errors import InputError
from isatool.base.spelling import names_in, suggestion
from isatool.engine.cost import compare_costs, same_shape
from isatool.report.prose.phrases import sentence
from isatool.report.prose.ratios import REFERENCE_PLACES, describe_reason, describe_reasons
from isatool.report.view.figures import value_text
from isatool.report.view.sheets.wording import GUESSED, change, describe_spills
from isatool.results.limits import Breach, Limits
from isatool.results.metrics import COST, ROW_METRICS, TIME, Metric
from isatool.results.reason import Reason
from isatool.results.row import Row

FINDINGS = {rule.id: rule.origin for rule in RULES}
"""The findings that a single build can have, with their origins."""
SCHEDULERS = ("latency-sensitive", "top-down", "non-lifo", "none", "lifo")

_NOT_UNDERSTOOD = "part of its listing is not understood"
_AMOUNT = re.compile(r"\+?(\d{1,12}(?:\.\d*)?(?:e-?\d{1,2})?|\.\d+)\s*(%?)", re.ASCII)


class Reference(NamedTuple):
    """The row from which a rise is measured."""

    row: Row
    cost: Ratio | Reason
    """The cost of the checked row over that of this one, or the reason why they cannot be compared."""

    @classmethod
    def of(cls, reference: Row, checked: Row, *, edited: bool = False) -> "Reference":
        """`edited` says that the two rows may be built from different sources."""
        return cls(reference, compare_costs(reference, checked, edited=edited))


def validated(given: Limits | None) -> Limits:
    """Rejects a mistyped limit, which could never be broken and so would always pass.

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
        ("figure", limits.most, ROW_METRICS),
    )
    for kind, names, known in named:
        for name in names:
            if name not in known:
                raise InputError(f"{name!r} is not a {kind}. {suggestion(name, known)}")
    for name, text in limits.most.items():
        if not _AMOUNT.fullmatch(text):
            raise InputError(f"{text!r} is not a limit. Write {name}=NUMBER, or a rise such as {name}=+5%.")
        if text.startswith("+") and not is_relative(text):
            raise InputError(f"{name}={text}: a rise is in percent, as in {text}%. A number has no plus.")
    return limits


def is_relative(text: str) -> bool:
    return text.endswith("%")


def breaches(row: Row, limits: Limits, reference: Reference | None) -> list[Breach]:
    """Returns the limits that a compiled row breaks, or may break. With no reference, rises are skipped."""
    found = []
    for name in limits.findings:
        # With no profile, such a finding rests on what the listing proves.
        is_listed = FINDINGS[name] == "emulated" and not (row.emulated and row.emulated.workgroups)
        origin = "counted" if is_listed else FINDINGS[name]
        if not row.tells_of(name):
            message = f"The finding {name} cannot be checked: {_NOT_UNDERSTOOD}."
            found.append(Breach(limit=name, message=message, origin=origin, certain=False))
        elif name in (row.findings or ()):
            found.append(Breach(limit=name, message=_has(row, name), origin=origin))
    if row.reported.scheduler in limits.schedulers:
        message = f"Its scheduler mode is {row.reported.scheduler}, at SIMD{row.simd_width}."
        found.append(Breach(limit="scheduler", message=message, origin="reported"))
    for name, text in limits.most.items():
        metric, amount = ROW_METRICS[name], float(text.rstrip("% "))
        if not is_relative(text):
            outcomes = _over(metric, amount, row, None)
        elif reference and metric is COST:
            outcomes = _cost_over(amount, row, reference)
        elif reference:
            outcomes = _over(metric, amount, row, reference.row)
        else:
            continue
        found += [
            Breach(limit=name, message=message, origin=metric.origin, certain=certain)
            for message, certain in outcomes
        ]
    return found


def _has(row: Row, finding: str) -> str:
    if finding == "spills":
        return f"It has {describe_spills(row)}, at SIMD{row.simd_width}."
    mode = f" ({row.reported.scheduler})" if finding == "fallback-scheduler" else ""
    return f"It has the finding {finding}{mode}."


def _over(metric: Metric, amount: float, row: Row, reference: Row | None) -> Iterator[tuple[str, bool]]:
    """Yields a message, and whether the limit is known to be broken. A rise's amount is in percent."""
    if reason := _why_unchecked(metric, row, reference):
        yield f"The limit on {metric.key} cannot be checked: {reason}.", False
        return
    shown, least = value_text(metric, metric.of(row)), _least(metric, row)
    if reference is None:
        if least > amount:
            yield f"{metric.heading} came to {shown}, over the limit of {amount:.12g}.", True
    elif least > (before := metric.of(reference)) * (1 + amount / 100) * (1 + 1e-9):
        rise = f" ({change((metric.of(row) / before,) * 2)})" if before else ""
        went = f"from {value_text(metric, before)} to {shown}{rise}"
        yield f"{metric.heading} rose {went}, over the limit of +{amount:g}%.", True


def _least(metric: Metric, row: Row) -> float:
    """An estimate's range, or a time's confidence interval, is over a limit only if all of it is."""
    interval = row.measured.seconds_ci if metric is TIME and row.measured else None
    value = interval or metric.of(row)
    return float(min(value) if isinstance(value, tuple) else value)


def _why_unchecked(metric: Metric, row: Row, reference: Row | None) -> str | None:
    if metric.of(row) is None:
        if metric.origin == "measured":
            return "the case gives no amount of work for it" if row.measured else "nothing was timed on a GPU"
        is_unparsed = metric.origin == "estimated" and not row.understood
        return _NOT_UNDERSTOOD if is_unparsed else f"{row.toolchain} gives no such figure"
    if reference is None:
        return None
    if metric.of(reference) is None:
        return "the reference has no such figure (a baseline gains it with --update)"
    if metric.origin == "measured" and row.measured and reference.measured:
        there = reference.measured.device
        return None if there == row.measured.device else f"the reference was timed on {there}"
    if metric.per_thread and not metric.is_resource and not same_shape(reference, row):
        return "its SIMD width, its loops or their unrolling changed, so the counts are of unequal work"
    return None


def _is_within(row: Row, reference: Row, most: float) -> bool:
    """Whether the row keeps the limit once some loop is removed from the reference, as an edit may do."""
    parts = reference.estimated.parts or []
    for start in range(1, len(parts) if len(row.estimated.parts or parts) < len(parts) else 0):
        stop = next(
            (at for at in range(start + 1, len(parts)) if parts[at].depth <= parts[start].depth), None
        )
        rest = [*parts[:start], *(parts[stop:] if stop else ())]
        ratio = compare_costs(
            replace(reference, estimated=replace(reference.estimated, parts=rest)), row, edited=True
        )
        if not isinstance(ratio, Reason) and max(min(ratio.core), ratio.worst[0]) <= most:
            return True
    return False


def _cost_over(percent: float, row: Row, reference: Reference) -> Iterator[tuple[str, bool]]:
    """A cost that keeps the limit only at the guessed trip counts is not shown to keep it."""
    ratio, most = reference.cost, 1 + percent / 100
    over = f"over the limit of +{percent:g}%"
    if isinstance(ratio, Reason):
        if row.code != reference.row.code and not _is_within(row, reference.row, most):
            yield f"Its cost cannot be compared: {describe_reason(ratio, REFERENCE_PLACES)}.", False
    elif min(ratio.core) > most:
        differences = describe_reasons(ratio.differences, REFERENCE_PLACES)
        cause = f" {sentence(differences)}" if differences else ""
        basis = " for equal work" * ratio.equal_work
        rise = GUESSED * bool(ratio.assumptions) + change(ratio.core_range)
        yield f"With its data in the caches, its cost{basis} changed by {rise}, {over}.{cause}", True
    elif ratio.worst[0] > most:
        rise, when = change((ratio.worst[0],) * 2), describe_reason(ratio.worst[1], REFERENCE_PLACES)
        yield (
            f"Its cost changed by at least {rise} {when}, {over}. The listing does not rule that out.",
            False,
        )
