"""A copy of sources and their includes that compiles the same anywhere, and has no link or full path."""

import shutil
from collections.abc import Iterable, Mapping
from os.path import commonpath, normpath, realpath
from pathlib import Path
from typing import NamedTuple

from isatool.case.build_options import BuildOptions
from isatool.case.files import ANY_OPERAND, Include, files_in, includes_of, located, text_of
from isatool.results.text_file import read_source_bytes

SOURCES = "sources"


class Layout:
    """Takes the smallest trees within which every `#include` still finds its file, and numbers them.

    An include that names its file by a macro, a full path or a link is rewritten to name the copy.
    """

    def __init__(self, builds: Iterable[tuple[Path, BuildOptions]], data: Iterable[Path] = ()) -> None:
        builds = [(located(source), options) for source, options in builds]
        includes = [each for build in builds for each in includes_of(*build)]
        sources = [source for source, _ in builds]
        self._texts = [file for file in (*sources, *files_in(includes)) if file.suffix.lower() != ".spv"]
        self._files = list(dict.fromkeys([*sources, *self._texts, *data]))
        roots = [file.parent for file in self._files]
        for folder, name in (way for each in includes for way in each.found if _is_direct(*way)):
            roots.append(Path(commonpath(normpath(folder / up) for up in Path(name).parents)))
        self._roots = [root for root in dict.fromkeys(roots) if set(root.parents).isdisjoint(roots)]
        directives: dict[tuple[Path, str], list[Include]] = {}
        for each in includes:
            directives.setdefault((each.file, each.operand), []).append(each)
        self._operands: dict[tuple[Path, str], str] = {}
        self.unsaved: list[str] = []
        """Why the copy may not compile on another machine."""
        self._needs_top = False
        for uses in directives.values():
            self._settle(uses)

    def place(self, path: Path) -> str:
        index, root = next((i, root) for i, root in enumerate(self._roots) if path.is_relative_to(root))
        return str(Path(SOURCES, str(index + 1), path.relative_to(root)))

    def include_dirs(self, folders: Iterable[Path]) -> list[str]:
        """One that holds no copied file changes nothing, and an archive would not keep it."""
        used = (
            folder
            for folder in map(Path, map(realpath, folders))
            if any(map(folder.is_relative_to, self._roots))
            and any(file.is_relative_to(folder) for file in self._files)
        )
        return [*map(self.place, used), *[SOURCES] * self._needs_top]

    def write(self, folder: Path) -> None:
        for file in self._files:
            copy = folder / self.place(file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file in self._texts:
                copy.write_bytes(self._content(file))
            else:
                shutil.copyfile(file, copy)

    def kernel(self, source: Path, options: BuildOptions) -> "KernelCopy":
        return KernelCopy(
            {self.place(file): self._content(file) for file in self._files},
            self.place(located(source)),
            self.include_dirs(options.include_dirs),
            {self.place(root): root for root in self._roots},
        )

    def _content(self, file: Path) -> bytes:
        """Compilers cannot read UTF-16, so that becomes UTF-8. Any other file keeps its bytes if it can."""
        content, text = read_source_bytes(file), text_of(file, file)
        rewritten = ANY_OPERAND.sub(
            lambda old: f"{old[1]} {new}" if (new := self._operands.get((file, old[2]))) else old[0], text
        )
        is_utf_16 = b"\0" in content and file in self._texts
        return rewritten.encode() if is_utf_16 or rewritten != text else content

    def _settle(self, uses: list[Include]) -> None:
        """`uses` are one directive, as each build reads it."""
        file, operand = uses[0].file, uses[0].operand
        needed = {self._operand_of(use) for use in uses}
        if len(needed) == 1 and (new := needed.pop()):
            if new != operand:
                self._operands[file, operand] = new
            self._needs_top |= new not in uses[0].names
        elif any(not _is_direct(*way) for use in uses for way in use.found):
            self.unsaved.append(f"{file.name} includes one of several files by a full path or through a link")
        elif operand[0] not in '"<' and not all(use.found for use in uses):
            self.unsaved.append(f"{file.name} includes a file whose name a macro puts together")

    def _operand_of(self, use: Include) -> str | None:
        if not use.is_exact:
            return None
        if not use.found or _is_direct(*use.found[0]):
            return use.names[0]
        folder, name = use.found[0]
        return f'"{Path(self.place(located(folder / name))).relative_to(SOURCES)}"'


class KernelCopy(NamedTuple):
    """One kernel's files, to be compiled in some other folder. Paths are relative to that folder."""

    files: dict[str, bytes]
    source: str
    include_dirs: list[str]
    originals: dict[str, Path]
    """The folder that each numbered one stands for."""

    def with_original_paths(self, messages: str, folder: Path) -> str:
        for place, original in self.originals.items():
            messages = messages.replace(f"{folder / place}/", f"{original}/")
        return messages


def copy_of(source: Path, options: BuildOptions) -> KernelCopy:
    return Layout([(source, options)]).kernel(source, options)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _is_direct(folder: Path, name: str) -> bool:
    """Whether the name leads to the same file in a tree that has no links and no empty folders."""
    is_plain = not Path(name).is_absolute() and str(Path(name)) == normpath(name)
    return is_plain and located(folder / name) == Path(normpath(folder / name))
