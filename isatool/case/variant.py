"""The first step of the pipeline: a kernel's bytes, its options and its edits, with all that it includes."""

import hashlib
import os
import re
import threading
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from msgspec import structs

from isatool.base.errors import InputError
from isatool.base.registry import language_of
from isatool.base.scratch import Scratch
from isatool.base.text_file import read_source_bytes
from isatool.case.build_options import BuildOptions
from isatool.case.files import INCLUDE, Include, files_in, includes_of, located, source_text
from isatool.case.layout import KernelCopy, copy_of, write_files
from isatool.case.model import EditedFile, Launch, Side

_DEFINE = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?", re.ASCII)
_SPLICE = re.compile(r"(?:\\|\?\?/)[ \t]*\n")
_ANY_INCLUDE = re.compile(
    r"(?:#|%:|\?\?=)\s*(?:/\*(?s:.*?)\*/\s*)*+(?:include|import|embed)|__has_(?:include|embed)|__DATE__|__TIME"
)
_FILE_OPTION = re.compile(
    r"""(?:^|[\s,])["']?(?:@|--?(?:I|X|config|sysroot|pre-include"""
    r"|i(?:nclude|macros|system|quote|dirafter|prefix|with)))"
)
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH")
_copying = threading.Lock()


@dataclass(frozen=True)
class Variant:
    path: Path
    """It gives the language, the name in messages and the first folder for includes. It need not exist."""
    content: bytes
    options: BuildOptions
    edits: tuple[EditedFile, ...] = ()
    """They may replace included files. That of the source itself is already in `content`."""

    @property
    def text(self) -> str:
        """Returns the source with its edits, as a compiler gets it."""
        text = _decoded(self._copy.files[self._copy.source] if self._copy else self.content)
        if "\0" in text:
            raise InputError(f"{self.path} is not text. A SPIR-V module's name ends in .spv.")
        return text

    @property
    def whole_text(self) -> str:
        """Returns the source joined with all that it includes. It is empty for a binary module."""
        return "\n".join([self.text, *self.included_texts.values()]) if self._is_text else ""

    @property
    def included_texts(self) -> dict[Path, str]:
        return {file: _decoded(each) for file, each in self._files.items() if file != located(self.path)}

    @property
    def compiled_name(self) -> str:
        """IGC puts a hash of the text in the code, so the name has no folder that would vary by machine."""
        return "".join(each if each.isprintable() and each not in '"\\' else "_" for each in self.path.name)

    @property
    def search_path(self) -> list[Path]:
        if self._copy:
            folders = str(Path(self._copy.source).parent), *self._copy.include_dirs
            return [_written(self._copy) / folder for folder in folders]
        return [folder.absolute() for folder in (self.path.parent, *self.options.include_dirs)]

    def with_defines(self, preamble: str = "") -> str:
        """Puts the defines in the text, because compilers differ in how they split options at spaces."""
        defines = "".join(f"#define {name} {value}\n" for name, value in self.options.defines.items())
        return f'#line 1 "<command line>"\n{defines}{preamble}#line 1 "{self.compiled_name}"\n{self.text}\n'

    def with_text(self, text: str) -> "Variant":
        """Returns it with one more edit, which replaces the source's own text."""
        edit = EditedFile(located(self.path), text.encode())
        others = (each for each in self.edits if each.path != edit.path)
        return replace(self, content=edit.content, edits=(*others, edit))

    @property
    def own_text(self) -> str:
        """Returns the source as `with_text` takes it: its includes never name a copy."""
        return _decoded(self.content)

    def with_option(self, option: str) -> "Variant":
        options = structs.replace(self.options, cl_options=f"{self.options.cl_options} {option}".strip())
        return replace(self, options=options)

    def for_any_entry(self) -> "Variant":
        return replace(self, options=structs.replace(self.options, entry=None))

    def restore_paths(self, messages: str) -> str:
        """Restores the user's paths in a compiler's messages. It saw only a file name, or a copy."""
        if self._copy:
            messages = self._copy.with_original_paths(messages, _written(self._copy))
        return re.sub(rf"(?m)^{re.escape(self.path.name)}(?=:\d)", lambda _: str(self.path), messages)

    def inputs(self) -> object | None:
        """Returns what a compile depends on besides the compiler, or None if that is not fully known."""
        if (files := self._included_files()) is None:
            return None
        ways = [
            [(folder / name, located(folder / name)) for folder, name in each.found]
            for each in self._includes
        ]
        return self.path, self.content, self.options, self.edits, list(files.items()), ways

    @property
    def _is_text(self) -> bool:
        return language_of(self.path).is_text

    def _included_files(self) -> dict[Path, bytes] | None:
        """Returns None if the preprocessor may read something else too."""
        texts = [_decoded(self.content), *map(_decoded, self._files.values())] if self._is_text else []
        hidden = any(
            len(_ANY_INCLUDE.findall(_SPLICE.sub("", text))) != len(INCLUDE.findall(text)) for text in texts
        )
        # clang also searches the folders in these variables, and a name that is not UTF-8 was misread here.
        lost = [each.operand for each in self._includes if not each.found]
        hidden |= bool(lost) and any(map(os.environ.get, _SEARCH_VARIABLES))
        hidden |= any("\N{REPLACEMENT CHARACTER}" in operand for operand in lost)
        return None if hidden or _FILE_OPTION.search(self.options.cl_options) else self._files

    @cached_property
    def _includes(self) -> list[Include]:
        return includes_of(self.path, self.options, _decoded(self.content)) if self._is_text else []

    @cached_property
    def _files(self) -> dict[Path, bytes]:
        edited = {each.path: each.content for each in self.edits}
        return {file: edited.get(file) or read_source_bytes(file) for file in files_in(self._includes)}

    @cached_property
    def _copy(self) -> KernelCopy | None:
        """Compilers open includes themselves, so they get a copy if one is edited, or is in UTF-16."""
        has_utf_16 = any(b"\0" in content for content in self._files.values())
        if not has_utf_16 and not any(each.path in self._files for each in self.edits):
            return None
        return copy_of(self.path, self.options, (*self.edits, EditedFile(located(self.path), self.content)))


def _written(copy: KernelCopy) -> Path:
    """Writes the copy once, and returns its folder, which lasts as long as this process."""
    with _copying:
        folder = _copies().path / hashlib.sha256(repr(copy.files).encode()).hexdigest()[:16]
        if not folder.exists():
            write_files(folder, copy.files)
    return folder


@cache
def _copies() -> Scratch:
    return Scratch()


def variant_of(build: Launch | Side) -> Variant:
    return read_variant(build.source, build.options, build.edits)


def read_variant(path: Path, options: BuildOptions, edits: tuple[EditedFile, ...] = ()) -> Variant:
    own = [each.content for each in edits if each.path == located(path)]
    content = own[0] if own else read_source_bytes(path)
    for name, value in options.defines.items():
        if not _DEFINE.fullmatch(name) or re.search(r"[\r\n\0]|\\$", value):
            raise InputError(f"Cannot define {name!r} as {value!r}. Write NAME=VALUE, on one line.")
    for folder in options.include_dirs:
        if not folder.is_dir():
            raise InputError(f"The include folder {folder} does not exist.")
    return Variant(path, content, options, edits)


def _decoded(content: bytes) -> str:
    """Bytes that are not UTF-8 can only be in comments. No-break spaces come from web pages."""
    return source_text(content).replace("\N{NO-BREAK SPACE}", " ")
