"""The phrases from which the sentences are put together."""

from collections.abc import Iterable, Sequence

from isatool.base.wording import counted, noun_for
from isatool.results.evidence.common import LoadGroup
from isatool.results.program import ProgramResult

_SPACES = {
    "global": "global-memory ",
    "local": "local-memory ",
    "constant": "constant-memory ",
    "scratch": "scratch ",
    "image": "image ",
    "sampler": "sampler ",
}
_SCOPES = {"loop": "the hot loop", "program": "the program", "excerpt": "the excerpt"}
_SHAPES_NAMED = 2


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def listed(clauses: Sequence[str], most: int = 3, noun: str = "more") -> str:
    """Gives `a, b, c and 2 more`."""
    shown = [*clauses[:most], *[f"{len(clauses) - most:,} {noun}"] * (len(clauses) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def between(values: Iterable[float]) -> str:
    """Gives `30 to 120`, or one number if they round alike."""
    rounded = [round(value) for value in values]
    return " to ".join(f"{end:,}" for end in sorted({min(rounded), max(rounded)}))


def from_to(ends: Iterable[float], spec: str = ",.2f") -> str:
    """Gives `0.50 to 0.75`, or one number if both are written alike."""
    return " to ".join(dict.fromkeys(format(end, spec) for end in ends))


def percent(shares: Iterable[float]) -> str:
    return between(100 * share for share in shares) + "%"


def amount_of(amount: float, noun: str) -> str:
    return f"{amount:,g} {noun_for(amount, noun)}"


def scope_of(program: ProgramResult) -> str:
    return _SCOPES[program.scope or "program"]


def register_budget(program: ProgramResult) -> str:
    limit = program.estimated.register_limit
    return f"within {limit} registers" if limit else "with no more registers"


def describe_load(space: str, block: bool, registers: int | None, count: int = 1) -> str:
    """Gives `per-lane local-memory read of 8 registers`."""
    read = f"{'block' if block else 'per-lane'} {_SPACES.get(space, '')}{noun_for(count, 'read')}"
    return f"{read} of {counted(registers, 'register')}" if registers else read


def describe_loads(groups: Sequence[LoadGroup]) -> str:
    """Gives `7 per-lane local-memory reads of 8 registers and 2 other loads`."""
    parts = [
        f"{each.count:,} {describe_load(each.space, each.block, each.registers, each.count)}"
        for each in groups[:_SHAPES_NAMED]
    ]
    rest = count_loads(groups[_SHAPES_NAMED:])
    return listed([*parts, counted(rest, "other load")] if rest else parts)


def count_loads(groups: Iterable[LoadGroup]) -> int:
    return sum(each.count for each in groups)
