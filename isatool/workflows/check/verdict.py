"""One kernel's verdict, against the stated limits and its row in the baseline."""

from collections.abc import Iterator

from msgspec.structs import asdict

from isatool.report.prose.ratios import cost_fields, worded_row
from isatool.report.view.sheets.wording import GUESSED, change, describe_spills
from isatool.results.check import CheckRow
from isatool.results.limits import Breach, Limits
from isatool.results.row import Row
from isatool.workflows.limits import Reference, breaches

DEFAULT_COST_LIMIT = "+5%"


def judged(row: Row, limits: Limits, saved: Row | None, has_baseline: bool, edited: bool) -> CheckRow:
    """`edited` is False where the source is known to be the one that was saved."""
    reference = Reference.of(saved, row, edited=edited) if saved else None
    cost = cost_fields(reference.cost) if reference else {}
    result = CheckRow(**asdict(worded_row(row)), **cost, verdict="failed")
    if not row.compiled:
        return result
    result.breaches = breaches(row, limits, reference)
    if reference:
        stated = {each.limit for each in result.breaches}
        result.breaches += [each for each in _regressions(row, reference, limits) if each.limit not in stated]
        result.remarks = list(_remarks(result, reference.row))
    if row.status == "ok" and not result.breaches:
        result.verdict = "new" if has_baseline and not saved else "passed"
    return result


def _regressions(row: Row, reference: Reference, limits: Limits) -> Iterator[Breach]:
    """Yields what a baseline forbids with no stated limit. A limit on the same figure overrides that."""
    saved = reference.row
    if row.fall_from(saved) > 0:
        message = f"Its scheduler mode fell back from {saved.reported.scheduler} to {row.reported.scheduler}."
        yield Breach(limit="scheduler", message=message, origin="reported")
    if "spills" not in limits.most and _spilled(row) > _spilled(saved):
        before = describe_spills(saved) if saved.spills else "none"
        message = f"It has {describe_spills(row)}, and the baseline has {before}."
        yield Breach(limit="spills", message=message, origin="reported")
    if not limits.most.get("cost", "").endswith("%"):
        yield from breaches(row, Limits(most={"cost": DEFAULT_COST_LIMIT}), reference)


def _spilled(row: Row) -> tuple[bool, int, int]:
    return row.spills, row.reported.spills or 0, row.reported.spill_bytes or 0


def _remarks(row: CheckRow, saved: Row) -> Iterator[str]:
    if (row.toolchain, row.version) != (saved.toolchain, saved.version):
        yield f"The baseline is from {saved.toolchain} ({saved.version})."
    if row.simd_width != saved.simd_width:
        yield f"It was SIMD{saved.simd_width}."
    if saved.reported.scheduler not in (None, row.reported.scheduler) and row.fall_from(saved) <= 0:
        yield f"Its scheduler mode was {saved.reported.scheduler}."
    before, after = saved.findings_beside(row), row.findings_beside(saved)
    for word, ours, theirs in (("New findings", after, before), ("Findings that are gone", before, after)):
        if findings := [each for each in ours if each not in theirs]:
            yield f"{word}: {', '.join(findings)}."
    is_breach = any(each.limit == "cost" for each in row.breaches)
    if row.cost_ratio and row.cost_ratio != (1, 1) and not is_breach:
        yield f"Its estimated cost changed by {GUESSED * bool(row.cost_assumption)}{change(row.cost_ratio)}."
