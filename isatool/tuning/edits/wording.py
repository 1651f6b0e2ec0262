"""Lists of names, for labels and assumptions."""

from collections.abc import Iterable


def listed(names: Iterable[object]) -> str:
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last
