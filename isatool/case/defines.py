"""Keeps a define that was given for both sides out of the one whose source has its own."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from isatool.base.progress import progress
from isatool.case.c_tokens import without_comments
from isatool.case.files import builds_of, files_in, includes_of, located, text_of
from isatool.case.load import with_overrides
from isatool.case.model import Case, Launch, Side

_DIRECTIVE = re.compile(r"""^[ \t]*#[ \t]*(\w+)[ \t]*(\w+|["<].*?[">])?""", re.MULTILINE)
_GUARD = re.compile(r"\A\s*#\s*ifndef\s+(\w+)\s+#\s*define\s+\1[ \t]*(?:1[ \t]*)?$", re.MULTILINE)


def avoid_redefinitions(case: Case) -> Case:
    """On a redefinition, OpenCL C would warn and keep the source's value, and GLSL would not compile."""
    defines = dict(case.overrides.defines)
    parameters = {name for side in case.sides.values() for name in side.parameters}
    for name in [name for name in defines if name.isidentifier() and name not in parameters]:
        owners = [
            key
            for key, side in case.sides.items()
            if all(_always_defines(each, name) for each in builds_of(side))
        ]
        if len(owners) == 1 < len(case.sides):
            (other,) = case.sides.keys() - owners
            defines.setdefault(f"{other}:{name}", defines.pop(name))
            source = case.sides[owners[0]].source.name
            progress().say(
                f"{source} has its own #define {name}, so -D {name} goes only to the {other} side."
            )
    if defines == case.overrides.defines:
        return case
    return with_overrides(case, replace(case.overrides, defines=defines))


def _always_defines(build: Launch | Side, name: str) -> bool:
    """True if the source defines the macro outside any `#if`, and never tests whether it is defined."""
    source, includes = located(build.source), includes_of(build.source, build.options)
    texts = {file: without_comments(text_of(file, source)) for file in (source, *files_in(includes))}
    asks = re.compile(rf"\b(?:ifn?def|undef|defined)[\s(]+{name}\b")
    if any(map(asks.search, texts.values())):
        return False
    always_read = [source]
    for file in always_read:
        directives = set(_unconditional(texts[file]))
        if ("define", name) in directives:
            return True
        for each in includes:
            if each.file == file and each.is_exact and each.found and ("include", each.operand) in directives:
                always_read += {files_in([each])[0]} - {*always_read}
    return False


def _unconditional(text: str) -> Iterator[tuple[str, str]]:
    """Yields each directive outside any `#if`, with its first operand. Include guards do not count."""
    depth = 0
    for directive, operand in _DIRECTIVE.findall(_GUARD.sub("", text)):
        depth = max(0, depth + directive.startswith("if") - (directive == "endif"))
        if not depth:
            yield directive, operand
