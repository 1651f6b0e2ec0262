"""Splices that add a line to a source: a loop's hint, or a GLSL extension."""

import re

from isatool.tuning.syntax.grammar import GLSL, HLSL
from isatool.tuning.syntax.source import ParsedSource
from isatool.tuning.syntax.splices import SourceFile, Splice, insertion

FULLY, NEVER = 0, 1
"""The unroll counts that are no factor."""

_SHADER_HINTS = {
    GLSL: {FULLY: "[[unroll]] ", NEVER: "[[dont_unroll]] "},
    HLSL: {FULLY: "[unroll] ", NEVER: "[loop] "},
}


def unroll_hint(language: str, count: int, indent: str) -> str:
    """Returns what goes directly before `for`. A shader takes no factor."""
    if language in _SHADER_HINTS:
        return _SHADER_HINTS[language][count]
    return f"#pragma unroll{f' {count}' if count else ''}\n{indent}"


def hint_support(source: ParsedSource) -> tuple[Splice, ...]:
    return extension(source, "GL_EXT_control_flow_attributes") if source.language == GLSL else ()


def extension(source: ParsedSource, name: str) -> tuple[Splice, ...]:
    """Asks for it on the line after `#version`, unless the source does so before its first `#if`."""
    main = source.files[0]
    unconditional = re.split(r"#\s*if", main.code, maxsplit=1)[0]
    if re.search(rf"#\s*extension\s+{name}\s*:\s*(enable|require)", unconditional):
        return ()
    version = re.search(r"#\s*version.*\n", main.code)
    return (insertion(main.file, version.end() if version else 0, f"#extension {name} : require\n"),)


def line_break_before(file: SourceFile, offset: int) -> str:
    """Returns what makes the offset the first of its line, as a directive must be."""
    return f"\n{file.indent_at(offset)}" if file.text[file.line_start(offset) : offset].strip() else ""
