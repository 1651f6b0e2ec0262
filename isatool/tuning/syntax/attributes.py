"""The attributes of an entry point, where its own head spells them out."""

from isatool.tuning.syntax.grammar import ARGUMENT, PARENTHESES
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.splices import Splice, insertion, replacement


def arguments_of(kernel: Kernel, name: str) -> list[tuple[int, int]]:
    """Returns the range of each argument. It is empty if the head has no such attribute."""
    if not (found := kernel.in_head(rf"\b{name}\s*({PARENTHESES})")):
        return []
    return [each.span() for each in ARGUMENT.finditer(found.string, found.start(1) + 1, found.end())]


def added_attribute(kernel: Kernel, attribute: str) -> Splice:
    file, start = kernel.entry.file.file, kernel.head[0]
    return insertion(file, start, f"__attribute__(({attribute}))\n{file.indent_at(start)}")


def without_attribute(kernel: Kernel, name: str) -> Splice | None:
    """It may stand alone or in a list. A line that it has to itself goes with it."""
    file, own = kernel.entry.file.file, rf"\b{name}\s*{PARENTHESES}"
    patterns = (rf"\b__attribute__\s*\(\s*\(\s*{own}\s*\)\s*\)", rf"{own}\s*,", rf",\s*{own}")
    if not (found := next(filter(None, map(kernel.in_head, patterns)), None)):
        return None
    rest = file.text[found.end() : kernel.head[1]]
    return replacement(file, found.start(), found.end() + len(rest) - len(rest.lstrip()))
