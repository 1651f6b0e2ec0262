"""The names that a user gives: lists of them, and what to say about one that is not known."""

from collections.abc import Iterable
from pathlib import Path

_LETTERS_COMPARED = 200


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them when none is near."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower()[:_LETTERS_COMPARED], by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Known: {', '.join(by_lower_case.values()) or 'none'}."


def names_in(given: str | Path | Iterable[str | Path] | None) -> list[str]:
    """Returns the distinct names. Each text may be a comma-separated list."""
    texts = [given] if isinstance(given, str | Path) else given or []
    return list(
        dict.fromkeys(name.strip() for text in texts for name in str(text).split(",") if name.strip())
    )
