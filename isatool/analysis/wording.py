"""How counts and estimates are put in sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence

from isatool.analysis.flow.loads import LoadUse
from isatool.base.wording import counted, noun_for
from isatool.isa.model import Space

_SPACES = {
    Space.GLOBAL: "global-memory ",
    Space.LOCAL: "local-memory ",
    Space.CONSTANT: "constant-memory ",
    Space.SCRATCH: "scratch ",
    Space.IMAGE: "image ",
    Space.SAMPLER: "sampler ",
}
_KINDS_NAMED = 2
_LOOPS_NAMED = 3


def between(values: Iterable[float]) -> str:
    """`30 to 120`, or one number if they round alike."""
    rounded = [round(value) for value in values]
    return " to ".join(f"{end:,}" for end in sorted({min(rounded), max(rounded)}))


def percent(shares: Iterable[float]) -> str:
    return between(100 * share for share in shares) + "%"


def describe_load(load: LoadUse, noun: str = "read") -> str:
    """`per-lane local-memory read of 8 registers`"""
    kind = "block" if load.block else "per-lane"
    return f"{kind} {_SPACES.get(load.space, '')}{noun} of {counted(load.registers, 'register')}"


def describe_loads(loads: Sequence[LoadUse]) -> str:
    """`7 per-lane local-memory reads of 8 registers and 2 other loads`"""
    if len(loads) == 1:
        return f"a {describe_load(loads[0])}"
    kinds = Counter((describe_load(load), describe_load(load, "reads")) for load in loads)
    named = kinds.most_common(_KINDS_NAMED)
    parts = [f"{count:,} {forms[count > 1]}" for forms, count in named]
    if rest := len(loads) - sum(count for _, count in named):
        parts.append(counted(rest, "other load"))
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def listed(clauses: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 2 more`"""
    shown = [*clauses[:most], *[f"{len(clauses) - most:,} more"] * (len(clauses) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def describe_passes(loops: Sequence[tuple[float, tuple[int, int] | None]]) -> str:
    """`100 passes at lines 53-410, 10 at 200-403`. A loop from a baseline has no lines."""
    texts: list[str] = []
    for exact, lines in loops:
        passes = round(exact, 1)
        unit, place = ("", "at") if texts else (f" {noun_for(passes, 'pass')}", "at lines")
        texts.append(f"{passes:,g}{unit}" + (f" {place} {lines[0]}-{lines[1]}" if lines else ""))
    return ", ".join(texts) if len(texts) <= _LOOPS_NAMED else listed(texts, _LOOPS_NAMED)


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
