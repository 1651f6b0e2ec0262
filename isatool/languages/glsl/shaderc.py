"""GLSL or HLSL to SPIR-V through libshaderc's C interface."""

import ctypes
import re
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from isatool.base.errors import CompileError

MOST_INCLUDE_DEPTH = 32
MOST_INCLUDES = 10_000

_MOST_MESSAGES = 20
_COMPUTE_SHADER = 2
_VULKAN, _VULKAN_1_3 = 0, 1 << 22 | 3 << 12
_QUOTED_INCLUDE = 0
_PRAGMA_ONCE = re.compile(rb"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)


class ShadercRequest(NamedTuple):
    text: str
    name: str
    defines: dict[str, str]
    folders: list[str]
    """The folders that are searched for includes. The first holds the source."""
    entry: str = "main"
    settings: tuple[tuple[str, *tuple[int, ...]], ...] = ()
    """Each names a `shaderc_compile_options_set_` function, and gives its arguments."""
    only_preprocess: bool = False
    has_pragma_once: bool = False
    """True if the language has `#pragma once`, which shaderc itself ignores."""
    with_lines: bool = False


class _Included(Structure):
    """With no name, the content is an error message."""

    _fields_ = (
        ("name", c_char_p),
        ("name_length", c_size_t),
        ("content", c_char_p),
        ("content_length", c_size_t),
        ("user_data", c_void_p),
    )


_Resolver = CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_int, c_char_p, c_size_t)
_Releaser = CFUNCTYPE(None, c_void_p, POINTER(_Included))
_COMPILE = (c_void_p, c_void_p, c_char_p, c_size_t, c_int, c_char_p, c_char_p, c_void_p)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "compiler_initialize": (c_void_p,),
    "compile_options_initialize": (c_void_p,),
    "compile_options_release": (None, c_void_p),
    "compile_options_set_target_env": (None, c_void_p, c_int, ctypes.c_uint32),
    "compile_options_add_macro_definition": (None, c_void_p, c_char_p, c_size_t, c_char_p, c_size_t),
    "compile_options_set_include_callbacks": (None, c_void_p, _Resolver, _Releaser, c_void_p),
    "compile_into_spv": _COMPILE,
    "compile_into_preprocessed_text": _COMPILE,
    "result_get_compilation_status": (c_int, c_void_p),
    "result_get_error_message": (c_char_p, c_void_p),
    "result_get_bytes": (c_void_p, c_void_p),
    "result_get_length": (c_size_t, c_void_p),
    "result_release": (None, c_void_p),
}


class _Includer:
    def __init__(self, main_name: bytes, request: ShadercRequest) -> None:
        self._main_name = main_name
        self._folders = [Path(folder) for folder in request.folders]
        self._has_pragma_once = request.has_pragma_once
        self._included_once: set[Path] = set()
        self._answers: list[_Included] = []
        """shaderc reads these until the compile ends, so they are kept alive."""

    def __call__(self, _user_data: int, wanted: bytes, kind: int, includer: bytes, depth: int) -> int:
        try:
            path = self._find(wanted, kind, includer, depth)
            name, content = bytes(path), self._read(path)
        except OSError as error:
            name, content = b"", str(error).encode(errors="replace")
        self._answers.append(_Included(name, len(name), content, len(content)))
        return ctypes.addressof(self._answers[-1])

    def _read(self, path: Path) -> bytes:
        if path.resolve() in self._included_once:
            return b"\n"
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        if self._has_pragma_once and _PRAGMA_ONCE.search(content):
            self._included_once.add(path.resolve())
            return _PRAGMA_ONCE.sub(b"", content)
        return content

    def _find(self, wanted: bytes, kind: int, includer: bytes, depth: int) -> Path:
        if depth > MOST_INCLUDE_DEPTH:
            raise OSError(f"includes nest more than {MOST_INCLUDE_DEPTH} deep; is an include guard missing?")
        if len(self._answers) >= MOST_INCLUDES:
            raise OSError(f"there are more than {MOST_INCLUDES} includes, which is the limit;")
        folders = self._folders
        if kind == _QUOTED_INCLUDE and includer != self._main_name:
            folders = [Path(includer.decode(errors="surrogateescape")).parent, *folders]
        for folder in folders:
            if (path := folder / wanted.decode(errors="surrogateescape")).is_file():
                return path
        raise OSError("no such file; name its folder with -I;")


def compile_shader(library: str, request: ShadercRequest) -> tuple[bytes, str]:
    """Returns the module, unoptimised as from plain `glslc`, and the warnings."""
    shaderc, compiler = _load(library)
    options = shaderc.shaderc_compile_options_initialize()
    # From SPIR-V 1.6 on, gl_SubgroupSize is the width that the driver really chose.
    shaderc.shaderc_compile_options_set_target_env(options, _VULKAN, _VULKAN_1_3)
    for setting, *arguments in (*request.settings, *[("generate_debug_info",)] * request.with_lines):
        getattr(shaderc, f"shaderc_compile_options_set_{setting}")(c_void_p(options), *arguments)
    for macro, value in ((macro.encode(), value.encode()) for macro, value in request.defines.items()):
        shaderc.shaderc_compile_options_add_macro_definition(options, macro, len(macro), value, len(value))
    source, source_name = request.text.encode(), request.name.encode(errors="replace")
    callbacks = _Resolver(_Includer(source_name, request)), _Releaser(lambda *_: None)
    shaderc.shaderc_compile_options_set_include_callbacks(options, *callbacks, None)
    product = "preprocessed_text" if request.only_preprocess else "spv"
    result = getattr(shaderc, f"shaderc_compile_into_{product}")(
        compiler, source, len(source), _COMPUTE_SHADER, source_name, request.entry.encode(), options
    )
    try:
        messages = shaderc.shaderc_result_get_error_message(result).decode(errors="replace").strip()
        if shaderc.shaderc_result_get_compilation_status(result):
            raise CompileError("\n".join(messages.splitlines()[:_MOST_MESSAGES]))
        length = shaderc.shaderc_result_get_length(result)
        return ctypes.string_at(shaderc.shaderc_result_get_bytes(result), length), messages
    finally:
        shaderc.shaderc_result_release(result)
        shaderc.shaderc_compile_options_release(options)


@cache
def _load(library: str) -> tuple[ctypes.CDLL, int]:
    shaderc = ctypes.CDLL(library)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(shaderc, f"shaderc_{name}")
        function.restype, function.argtypes = result, arguments
    return shaderc, shaderc.shaderc_compiler_initialize()
