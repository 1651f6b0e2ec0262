"""Every file that a case needs. Includes are sought in every branch of an `#if`, with no preprocessor."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from isatool.base.errors import InputError
from isatool.base.registry import is_binary, language_of
from isatool.base.text_file import decode_text, read_source_bytes
from isatool.case.build_options import BuildOptions, cl_words
from isatool.case.model import Case, Launch, Side

_MOST_INCLUDES = 256
_MOST_EXPANSIONS = 64
_LONGEST_PATH = 4096
_NAME = r'["<][^">\n\0]+[">]'
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)
ANY_OPERAND = re.compile(rf"^([ \t]*#[ \t]*include)[ \t]*({_NAME}|\b\w+(?:[ \t]*\(.*\))?)", re.MULTILINE)
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([\w, ]*)\))?(.*?)(?://.*|/\*.*)?$", re.MULTILINE)
_USE = re.compile(r"\b(\w+)(?=(\s*\(((?:[^()]|\([^()]*\))*+)\))?)")

Macros = Mapping[str, set[tuple[str, str]]]
"""Maps a macro's name to the parameters and the body of each of its definitions."""


class Include(NamedTuple):
    file: Path
    """The file that contains the directive."""
    operand: str
    """The operand as written: a name in quotes or brackets, or a macro."""
    names: list[str]
    """Every name that the operand can expand to, in its quotes or brackets."""
    found: list[tuple[Path, str]]
    """Each folder and bare name that lead to a file. For one name, the compiler takes the first."""
    is_exact: bool
    """False where a macro gives several names or puts one together, and for the option `-include`."""


def builds_of(side: Side) -> tuple[Launch, ...] | tuple[Side]:
    return side.launches or (side,)


def data_files_of(case: Case) -> list[Path]:
    arrays = (array for side in case.sides.values() for array in side.arrays.values())
    return [file for array in arrays for file in array.files]


def includes_of(source: Path, options: BuildOptions, text: str | None = None) -> list[Include]:
    """`text` stands in for the contents of `source`."""
    source = located(source)
    folders = [source.parent, *(Path(os.path.realpath(folder)) for folder in options.include_dirs)]
    forced = forced_includes(source, options)
    texts = {source: text_of(source, source) if text is None else text}
    operands = {source: _operands(texts[source])}
    macros: Macros = {}
    while True:
        includes, files = [], list(texts)
        for file in files:
            for operand in [*forced * (file == source), *operands[file]]:
                include = _include(file, operand, macros, folders)
                includes.append(include._replace(is_exact=False) if operand in forced else include)
                for path in (located(folder / name) for folder, name in include.found):
                    if path not in texts:
                        files.append(path)
                        texts[path] = text_of(path, source)
                        operands[path] = _operands(texts[path])
                if len(files) > _MOST_INCLUDES + 1:
                    raise InputError(f"{source} includes more than {_MOST_INCLUDES} files.")
        # A file that was just found may define the macro that names another.
        has_macros = any(each.operand[0] not in '"<' for each in includes)
        if not has_macros or macros == (macros := _macros(texts.values(), given_defines(source, options))):
            return includes


def included_files(source: Path, options: BuildOptions) -> list[Path]:
    return [file for file in files_in(includes_of(source, options)) if file != located(source)]


def files_in(includes: Iterable[Include]) -> list[Path]:
    return list(dict.fromkeys(located(folder / name) for each in includes for folder, name in each.found))


def located(file: Path) -> Path:
    """Links to folders are followed, as `..` follows them. A compiler looks beside a link to a file."""
    return Path(os.path.realpath(file.parent), file.name)


def text_of(file: Path, source: Path) -> str:
    """A SPIR-V module has no text for a preprocessor."""
    return "" if is_binary(source) else source_text(read_source_bytes(file))


def source_text(content: bytes) -> str:
    return decode_text(content).replace("\r\n", "\n").replace("\r", "\n")


def _operands(text: str) -> list[str]:
    return list(dict.fromkeys(operand for _, operand in ANY_OPERAND.findall(text)))


def _include(file: Path, operand: str, macros: Macros, folders: list[Path]) -> Include:
    expansions = dict(_expansions(operand, macros))
    found = [
        (folder, name[1:-1])
        for name in expansions
        for folder in dict.fromkeys([file.parent, *folders] if name[0] == '"' else folders)
        if _is_includable(folder / name[1:-1])
    ]
    return Include(file, operand, list(expansions), found, list(expansions.values()) == [True])


def _is_includable(path: Path) -> bool:
    """A pipe counts, so that it is refused before a compiler waits on it."""
    return os.path.isfile(path) or (os.path.exists(path) and path.is_fifo())  # noqa: PTH110, PTH113


def _compiler_words(source: Path, options: BuildOptions) -> list[str]:
    return cl_words(options.cl_options) if "--cl-options" in language_of(source).flags else []


def forced_includes(source: Path, options: BuildOptions) -> list[str]:
    """Returns each file that an `-include` option names, in quotes."""
    return [f'"{name}"' for flag, name in pairwise(_compiler_words(source, options)) if flag == "-include"]


def given_defines(source: Path, options: BuildOptions) -> list[str]:
    """Returns each macro that the options define, as it would follow a `#define`."""
    flagged = [
        word if flag == "-D" else word[2:]
        for flag, word in pairwise(["", *_compiler_words(source, options)])
        if flag == "-D" or (word.startswith("-D") and word != "-D")
    ]
    given = [f"{name} {value}" for name, value in options.defines.items()]
    return given + [each.replace("=", " ", 1) if "=" in each else f"{each} 1" for each in flagged]


def _macros(texts: Iterable[str], given: list[str]) -> Macros:
    macros: dict[str, set[tuple[str, str]]] = {}
    for text in (*(f"#define {each}" for each in given), *texts):
        for name, parameters, body in _DEFINE.findall(text.replace("\\\n", "")):
            macros.setdefault(name, set()).add((parameters, body.strip()))
    return macros


def _expansions(operand: str, macros: Macros) -> Iterator[tuple[str, bool]]:
    """Yields each name, and whether it is certain. `#` and `##` are dropped, which suits most uses."""
    pending = [(operand, True)]
    for steps, (text, is_certain) in enumerate(pending):
        use = next((use for use in _USE.finditer(text) if use[1] in macros), None)
        if re.fullmatch(_NAME, text):
            yield text, is_certain and (text == operand or text[0] == '"' or use is None)
        elif use is None or steps > _MOST_EXPANSIONS or len(text) > _LONGEST_PATH:
            yield '"{}"'.format(re.sub(r"\s*#+\s*", "", text)), False
        else:
            for parameters, body in sorted(macros[use[1]]):
                expanded = _substituted(body, parameters, use[3] or "")
                end = use.end(2) if parameters and use[2] else use.end()
                pending.append((text[: use.start()] + expanded + text[end:], is_certain and not parameters))


def _substituted(body: str, parameters: str, arguments: str) -> str:
    values = dict(zip(re.findall(r"\w+", parameters), arguments.split(","), strict=False))
    return re.sub(r"\w+", lambda word: values.get(word[0], word[0]).strip(), body)
