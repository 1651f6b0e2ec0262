"""Lists of names, for labels and assumptions."""

from collections.abc import Iterable

from isatool.case.interface import Parameter


def listed(names: Iterable[object]) -> str:
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last


def names_of(parameters: Iterable[Parameter]) -> str:
    """A stripped module has no names, so its buffers go by their bindings."""
    named = {each.name: each for each in parameters}
    if all(each.name == each.place and each.set == 0 for each in named.values()):
        return (
            f"binding{'s' * (len(named) > 1)} {listed(sorted(each.binding or 0 for each in named.values()))}"
        )
    return listed(named)
