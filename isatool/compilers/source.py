"""A kernel's file, read and checked once, with all else that the preprocessor will read."""

import re
from dataclasses import dataclass
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.files import INCLUDE, MOST_BYTES, included_files
from isatool.results.errors import InputError

_DEFINE = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?", re.ASCII)
_ANY_INCLUDE = re.compile(r"#\s*(?:/\*.*?\*/\s*)?(?:include|import)|__has_include|__DATE__|__TIME")
_INCLUDE_OPTION = re.compile(r"(?:^|\s)[\"']?-(?:I|i(?:nclude|macros|system|quote))")


@dataclass(frozen=True)
class Source:
    path: Path
    content: bytes
    options: BuildOptions

    @property
    def is_spirv(self) -> bool:
        return self.path.suffix.lower() == ".spv"

    @property
    def text(self) -> str:
        if self.content.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InputError(f"{self.path} is UTF-16 text. Save it as UTF-8.")
        if b"\0" in self.content:
            raise InputError(f"{self.path} is not text. A SPIR-V module's name ends in .spv.")
        return decoded(self.content)

    @property
    def search_path(self) -> list[Path]:
        return [folder.absolute() for folder in (self.path.parent, *self.options.include_dirs)]

    def with_its_path(self, messages: str) -> str:
        """An OpenCL compiler is told only the file's name."""
        return re.sub(rf"(?m)^{re.escape(self.path.name)}(?=:\d)", lambda _: str(self.path), messages)

    def inputs(self) -> object | None:
        """All that its compile depends on besides the compiler. None if some of that cannot be seen."""
        files = self.includes()
        return None if files is None else (self.path, self.content, self.options, list(files.items()))

    def includes(self) -> dict[Path, bytes] | None:
        """None if the preprocessor may read something else too."""
        files = {file: _read(file) for file in included_files(self.path, self.options)}
        texts = [] if self.is_spirv else map(decoded, [self.content, *files.values()])
        hidden = any(
            len(_ANY_INCLUDE.findall(text.replace("\\\n", ""))) != len(INCLUDE.findall(text))
            for text in texts
        )
        return None if hidden or _INCLUDE_OPTION.search(self.options.cl_options) else files


def read_source(path: Path, options: BuildOptions) -> Source:
    content = _read(path)
    for name, value in options.defines.items():
        if not _DEFINE.fullmatch(name) or re.search(r"[\r\n\0]|\\$", value):
            raise InputError(f"Cannot define {name!r} as {value!r}. Write NAME=VALUE, on one line.")
    for folder in options.include_dirs:
        if not folder.is_dir():
            raise InputError(f"The include folder {folder} does not exist.")
    return Source(path, content, options)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is larger than {MOST_BYTES >> 20} MiB, which is the limit.")
    return content


def decoded(content: bytes) -> str:
    """Bytes that are not UTF-8 can only be in comments. No-break spaces come from web pages."""
    text = content.decode("utf-8-sig", errors="replace").replace("\N{NO-BREAK SPACE}", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")
