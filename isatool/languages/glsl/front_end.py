"""From GLSL to a shader that a Vulkan driver can take."""

import re
from collections.abc import Callable
from pathlib import Path

from isatool.base.errors import CompileError
from isatool.case.files import included_files, located, text_of
from isatool.case.steps import Size
from isatool.case.variant import Variant
from isatool.languages.glsl.shaderc import ShadercRequest, compile_shader
from isatool.languages.protocol import redeclared
from isatool.languages.spirv.front_end import SpirV
from isatool.toolchain.components import ensure
from isatool.worker.pool import borrow

_ERROR = re.compile(r"^(.+):(\d{1,9}): error: .*", re.MULTILINE)
_UNKNOWN_EXTENSION = re.compile(r"error: '#extension' : extension not supported: (\w+)")
_LINE_DIRECTIVE = re.compile(r"\s*#\s*line\b")
_MAIN = re.compile(r"\bvoid\s+main\s*\(")
_VERSION = re.compile(r"^\s*#\s*version\b", re.MULTILINE)
_MOST_QUOTED = 200


class Glsl(SpirV):
    def module(self, variant: Variant, deadline: float, with_lines: bool = False) -> tuple[bytes, str]:
        """The stable shaderc keeps listings reproducible. The newer is tried only for a new extension."""
        request = request_for(variant)._replace(with_lines=with_lines)
        try:
            return run_shaderc(request, variant, deadline)
        except CompileError as error:
            if not (unknown := _UNKNOWN_EXTENSION.search(str(error))):
                raise
        spirv, warnings = run_shaderc(request, variant, deadline, "newer-shaderc")
        version = ensure("newer-shaderc")[0].record.version
        return spirv, f"{warnings}\nCompiled by shaderc {version}, for {unknown[1]}.".strip()

    def why_no_kernel(self, path: Path, is_included: Callable[[Path], bool]) -> str | None:
        """A `.glsl` file may be a header."""
        if path.suffix.lower() != ".glsl":
            return None
        text = text_of(path, path)
        marks = bool(_MAIN.search(text)), bool(_VERSION.search(text))
        return "a header" if not any(marks) or (not all(marks) and is_included(path)) else None

    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        axes = ", ".join(f"local_size_{axis} = {extent}" for axis, extent in zip("xyz", size, strict=False))
        return redeclared(variant, r"\blayout\s*\(\s*local_size_[^;]*?\)(?=\s*in\s*;)", f"layout({axes})")


def request_for(variant: Variant) -> ShadercRequest:
    folders = [str(folder) for folder in variant.search_path]
    return ShadercRequest(variant.text, str(variant.path), variant.options.defines, folders)


def run_shaderc(
    request: ShadercRequest, variant: Variant, deadline: float, component: str = "shaderc"
) -> tuple[bytes, str]:
    (installation,) = ensure(component)
    try:
        with borrow(installation.environment(), "shaderc", deadline) as worker:
            return worker.call(compile_shader, str(installation.main_file), request)
    except CompileError as error:
        raise CompileError(_with_first_line_quoted(variant.restore_paths(str(error)), variant)) from None


def _with_first_line_quoted(messages: str, variant: Variant) -> str:
    """glslang names neither the line's text nor, in a syntax error, the word that it did not expect."""
    first = _ERROR.search(messages)
    if not first:
        return messages
    file, number = Path(first[1]), int(first[2])
    # A #line can name any file, and any line.
    is_included = located(file) in included_files(variant.path, variant.options)
    text = variant.text if file == variant.path else text_of(file, variant.path) if is_included else ""
    lines = text.split("\n") if text else []
    if not 0 < number <= len(lines) or any(map(_LINE_DIRECTIVE.match, lines)):
        return messages
    quote = f"\n    {lines[number - 1].strip()[:_MOST_QUOTED]}"
    if "unexpected IDENTIFIER" in first[0]:
        quote += "\n    If the application defines a type or macro in this line, set it with -D NAME=VALUE."
    return messages[: first.end()] + quote + messages[first.end() :]


FRONT_END = Glsl()
