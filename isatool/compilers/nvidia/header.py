"""One header for both APIs, with what the compiler reported in the words of cuobjdump and ptxas."""

import re

_OWN_HEADER = re.compile(r"^\s*\.(?:headerflags|target|section)\s.*\n", re.MULTILINE)


def with_header(code: str, name: str, architecture: str, figures: list[str]) -> str:
    report = f"\t// {', '.join(figures)}\n" if figures else ""
    return f"\tFunction : {name}\n\t.target\t{architecture}\n{report}{_OWN_HEADER.sub('', code).rstrip()}\n"
