"""The sentences about emulation: whether it verified a listing, and what each instruction did."""

from collections.abc import Sequence

from isatool.base.wording import counted
from isatool.report.prose.phrases import amount_of, sentence
from isatool.results.emulation import Coverage, Emulated
from isatool.results.profile import SMALL_SAMPLING_ERROR, Traffic

_SUFFIXES = ("", "k", "M", "G", "T", "P")


def describe_emulation(sides: Sequence[Emulated]) -> str:
    """The sides differ at most in their counts. A reason names the line at which emulation stopped."""
    emulated = sides[0]
    reason = emulated.reason
    coverage = f" ({_coverage(emulated.checked)})" if emulated.checked else ""
    by_status: dict[str, list[str | None]] = {
        "verified": [f"Verified in emulation{coverage}."],
        "not verified": ["Emulated, but not verified.", reason],
        "not emulated": ["Not emulated, so the analysis is static.", reason],
        "mismatch": [
            f"A suspicion, from emulation alone{coverage}.",
            reason,
            "It may be the emulator's own fault. `isatool bisect` can follow it.",
            "Its counts are dropped, so the analysis is static.",
        ],
    }
    sentences = by_status[emulated.status]
    if any(each.workgroups < each.launched_workgroups for each in sides):
        shares = dict.fromkeys(f"{each.workgroups:,} of {each.launched_workgroups:,}" for each in sides)
        sample = f"{' and '.join(shares)} workgroups"
        is_named = emulated.verified and f"({sample} " in coverage
        sentences.append(f"Counts are scaled from {'those' if is_named else sample}.")
    if (error := max(each.sampling_error for each in sides)) > SMALL_SAMPLING_ERROR:
        sentences.append(f"Workgroups differ in their work, so the totals may be off by {error:.0%}.")
    return " ".join(filter(None, sentences))


def _coverage(checked: Coverage) -> str:
    values = ", ".join(f"{name}={value}" for name, value in checked.parameters.items())
    size = f"at {values}" if values else "at the real size"
    launched = counted(checked.launched_workgroups, "workgroup")
    if checked.is_whole:
        return f"{'all ' * (checked.workgroups > 1)}{launched} {size}"
    return f"{checked.workgroups:,} of {launched} {size}"


def short_count(count: int) -> str:
    """Gives at most four characters, such as `4.1k`."""
    size = float(count)
    for suffix in _SUFFIXES:
        if round(size) < 1000:
            return f"{size:.{int(bool(suffix) and size < 9.95)}f}{suffix}"
        size /= 1000
    return f"{count:.0e}"


def traffic_note(traffic: Sequence[Traffic]) -> str:
    """Gives the means for one request, such as `16 lines, 15 collisions`."""
    return ", ".join(
        amount_of(_mean(total, each), noun)
        for each in traffic
        for noun, total in (
            ("line", each.lines),
            ("conflict", each.passes - each.fewest_passes),
            ("collision", each.collisions),
        )
        if total
    )


def describe_traffic(traffic: Sequence[Traffic]) -> str:
    clauses = []
    for each in traffic:
        if each.lines:
            lines, fewest = amount_of(_mean(each.lines, each), "cache line"), _mean(each.fewest_lines, each)
            clauses.append(f"a request touches {lines} on average, and its data would fit in {fewest:g}")
        if each.passes:
            conflicts = amount_of(_mean(each.passes - each.fewest_passes, each), "bank conflict")
            clauses.append(f"a request has {conflicts} on average")
        if each.collisions:
            lanes = amount_of(_mean(each.collisions, each), "lane")
            clauses.append(f"it repeats another lane's address in {lanes} on average")
    return " ".join(map(sentence, clauses))


def _mean(total: int, traffic: Traffic) -> float:
    """A small mean keeps one digit, so that a rare event does not read as none."""
    mean = total / max(traffic.requests, 1)
    return round(mean, 1) or float(f"{mean:.1g}")
