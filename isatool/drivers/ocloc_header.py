"""The OpenCL C headers inside IGC's front end, cut down to the functions that one source can name.

The front end parses some 19,000 declarations before every source, which is most of a small kernel's
compile time. A declaration that nothing names leaves no trace in the output.
"""

import ctypes
import re
from collections.abc import Set
from functools import cache, cached_property

NAME = "CTHeader.h"
"""The front end includes this after opencl-c.h, and prefers a header of the caller's to its own."""
SKIP_OPENCL_C = "-D_OPENCL_H_"

_RESOURCES = ("PCM_OPENCL_C_H", "IDR_CTH_H_H_133")
_WORD = re.compile(r"\w+", re.ASCII)
_SPLICE = re.compile(r"(?:\\|\?\?/)[ \t]*\n")
_PASTE = re.compile(r"##|%:%:|\?\?=")
_MACRO_OPTION = re.compile(r"""-(?:[DU]|-(?:un)?define-macro)[\s="']*(\w+)""", re.ASCII)
_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_DIRECTIVE = r"#(?:[^\n\\/]++|\\.|//[^\n\\]*+|/\*.*?\*/|/)*+"
_TYPE = r"(?!return\b|typedef\b|else\b)(?:(?:__attribute__\(\(\w++\)\)|\w++(?! *\())[\s*]++)++"
_PARAMETERS = r" *\([\w\s*,]*+\);"
_OVERLOADS = rf"{_TYPE}(\w++){_PARAMETERS}(?:\s*+{_TYPE}\2{_PARAMETERS})*+"
_STATEMENT = rf'(?:[^;#/"]++|{_COMMENT}|{_DIRECTIVE}|"[^"\n]*+"|[/"])*+;?'
# Whole statements, so that no attribute is parted from its function, and no line from its macro.
_PIECE = rf"(?as)(?:\s++|{_COMMENT})*+({_OVERLOADS}|{_DIRECTIVE}|{_STATEMENT})"


class Header:
    def __init__(self, text: str) -> None:
        self._pieces: list[tuple[str, str]] = re.findall(_PIECE, text)
        """Each with the name of the function that it declares, if that is all it does."""
        own_words = _words_in("\n".join(piece for piece, name in self._pieces if not name))
        self._functions = {name for _, name in self._pieces} - own_words - {""}

    def is_rewritten_by(self, options: str) -> bool:
        """A macro among the options comes before the header: `-Dwidth=8` breaks every parameter so named."""
        return any(macro in self._words for macro in _MACRO_OPTION.findall(options))

    @cached_property
    def _words(self) -> set[str]:
        return _words_in("\n".join(piece for piece, _ in self._pieces))

    def cut_for(self, source: str) -> str:
        """`source` is all the text that the preprocessor will see."""
        words = _words_in(source)
        unused = self._functions - words
        if _PASTE.search(_SPLICE.sub("", source)):
            unused = {name for name in unused if not _is_pasted(name, words)}
        return "\n".join([piece for piece, name in self._pieces if name not in unused]) + "\n"


@cache
def builtin_header(front_end: str) -> Header | None:
    """Of the library with that name. None if it keeps its headers in some other way."""
    try:
        library = ctypes.CDLL(front_end)
        texts = [_resource(library, name) for name in _RESOURCES]
    except (OSError, ValueError):
        return None
    return Header("\n".join(["#undef _OPENCL_H_", *texts]))


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(_SPLICE.sub("", text)))


def _is_pasted(name: str, words: Set[str]) -> bool:
    starts = [0]
    for end in range(1, len(name) + 1):
        if any(name[start:end] in words for start in starts):
            starts.append(end)
    return starts[-1] == len(name)


def _resource(library: ctypes.CDLL, name: str) -> str:
    size = ctypes.c_uint32.in_dll(library, f"{name}_size").value
    return (ctypes.c_char * size).in_dll(library, name).value.decode(errors="replace")
