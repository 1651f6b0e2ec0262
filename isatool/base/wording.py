"""Counts and numbers in words, the same in every layer."""

UNKNOWN = "unknown"


def noun_for(amount: float, noun: str) -> str:
    return noun if amount == 1 else noun + ("es" if noun.endswith(("s", "ch")) else "s")


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun_for(amount, noun)}"


def number(value: float | None) -> str:
    """Writes counts in full, and other values to three significant digits."""
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 99.95 else f"{value:#.3g}"


def as_clause(sentence: str) -> str:
    """Lowers the first letter, unless the first word is in capitals, as SIMD8 is."""
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]
