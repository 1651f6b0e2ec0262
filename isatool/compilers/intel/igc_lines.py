"""Source lines for IGC's listings. Debug information may change code, so it comes from a second build."""

import re
from collections.abc import Iterator
from pathlib import PurePath

_MARK = re.compile(r"// (?:File: (?P<file>.*)|Line (?P<line>\d+))")
# After the end of the thread, IGC writes a hash of the source and the options.
_HASH = re.compile(r"null<1>:ud +0x\w+:ud$")


def with_line_marks(plain: str, marked: str, file_name: str) -> str:
    """`plain` with a `// Line N` where the source line changes, if `marked` has the very same code.

    Code from another file is marked as line 0.
    """
    lines = plain.split("\n")
    places = [index for index, line in enumerate(lines) if _code(line)]
    origins = list(_origins(marked, file_name))
    if [_code(lines[index]) for index in places] != [code for code, _ in origins]:
        return plain
    current = 0
    for index, (_, origin) in zip(places, origins, strict=True):
        if origin != current:
            lines[index], current = f"// Line {origin}\n{lines[index]}", origin
    return "\n".join(lines)


def _origins(marked: str, file_name: str) -> Iterator[tuple[str, int]]:
    in_source, number = False, 0
    for line in marked.split("\n"):
        if mark := _MARK.match(line):
            if mark["file"] is None:
                number = int(mark["line"])
            else:
                in_source = PurePath(mark["file"].strip()).name == file_name
        elif code := _code(line):
            yield code, number if in_source else 0


def _code(line: str) -> str:
    return _HASH.sub("", line.partition("//")[0].strip())
