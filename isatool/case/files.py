"""Every file that a case needs."""

import re
from collections.abc import Iterator
from os.path import normpath
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.model import Case, FileFill, Launch, Side
from isatool.results.errors import InputError

_MOST_INCLUDES = 256
_MOST_MACROS = 16
MOST_BYTES = 16 * 2**20
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)
_BY_MACRO = re.compile(r"^[ \t]*#[ \t]*include[ \t]+(\w+)", re.MULTILINE)


def files_of(case: Case) -> list[Path]:
    """Sources, what they include, and fills. Not the case file itself."""
    files: list[Path] = []
    for side in case.sides.values():
        for build in builds_of(side):
            files += [build.source, *included_files(build.source, build.options)]
        files += [array.fill.path for array in side.arrays.values() if isinstance(array.fill, FileFill)]
    return list(dict.fromkeys(files))


def builds_of(side: Side) -> tuple[Launch, ...] | tuple[Side]:
    return side.launches or (side,)


def included_files(source: Path, options: BuildOptions) -> list[Path]:
    """Whatever any `#include` could mean, in any branch of an `#if`."""
    found = [source]
    for file in found:
        for folder, name in include_candidates(file, source, options):
            # Links are not followed: a compiler looks for further includes beside the link.
            if (path := Path(normpath(folder / name))) not in found and path.is_file():
                found.append(path)
        if len(found) > _MOST_INCLUDES + 1:
            raise InputError(f"{source} includes more than {_MOST_INCLUDES} files.")
    return found[1:]


def include_candidates(file: Path, source: Path, options: BuildOptions) -> Iterator[tuple[Path, str]]:
    """Each name that the file includes, with each folder in which a compiler may look for it."""
    text = text_of(file, source)
    by_macro = (name for macro in _macros(text) for name in _values(macro, text, source, options))
    for name in dict.fromkeys((*INCLUDE.findall(text), *by_macro)):
        for folder in (file.parent, source.parent, *options.include_dirs):
            yield folder, name


def unsaved_includes(source: Path, options: BuildOptions) -> Iterator[str]:
    """Why a copy of the source and its included files may not compile on another machine."""
    for file in (source, *included_files(source, options)):
        text = text_of(file, source)
        if any(Path(name).is_absolute() for name in INCLUDE.findall(text)):
            yield f"{file.name} includes a file by its full path"
        if not all(_values(macro, text, source, options) for macro in _macros(text)):
            yield f"{file.name} includes a file whose name a macro puts together"


def _macros(text: str) -> list[str]:
    """Those that name an include. Each costs a search of the text, so only the first few are followed."""
    return list(dict.fromkeys(_BY_MACRO.findall(text)))[:_MOST_MACROS]


def _values(macro: str, text: str, source: Path, options: BuildOptions) -> list[str]:
    """The file names that the options, the including file or the source define a macro as."""
    definitions = f"#define {macro} {options.defines.get(macro, '')}\n{text}\n{text_of(source, source)}"
    return re.findall(rf'#[ \t]*define[ \t]+{macro}[ \t]+["<]([^">\n\0]+)[">]', definitions)


def text_of(file: Path, source: Path) -> str:
    """A SPIR-V module has no text for a preprocessor."""
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{file} is larger than {MOST_BYTES >> 20} MiB, which is the limit.")
    return "" if source.suffix.lower() == ".spv" else file.read_text("utf-8-sig", errors="replace")
