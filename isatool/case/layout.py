"""A copy of sources and their includes that compiles the same anywhere, and has no link or full path."""

import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import starmap
from os.path import commonpath, normpath, realpath
from pathlib import Path
from typing import NamedTuple

from isatool.base.registry import is_binary
from isatool.base.text_file import read_source_bytes
from isatool.case.build_options import BuildOptions
from isatool.case.files import ANY_OPERAND, Include, files_in, includes_of, located, source_text
from isatool.case.model import EditedFile

SOURCES = "sources"


class SourceTree:
    """Gives each folder a number in place of its name, unless an `#include` needs the name.

    An include that names its file by a macro, a full path, `..` or a link is rewritten to name the copy.
    """

    def __init__(
        self,
        builds: Iterable[tuple[Path, BuildOptions]],
        data: Iterable[Path] = (),
        edits: Iterable[EditedFile] = (),
    ) -> None:
        self._edited = {each.path: each.content for each in edits}
        builds = [(located(source), options) for source, options in builds]
        includes = [each for build in builds for each in includes_of(*build)]
        sources = [source for source, _ in builds]
        self._texts = [file for file in (*sources, *files_in(includes)) if not is_binary(file)]
        self._data = list(data)
        self._files = list(dict.fromkeys([*sources, *self._texts, *self._data]))
        self._trees = [{folder} for folder in dict.fromkeys(file.parent for file in self._files)]
        """The folders of each set keep their places relative to one another."""
        self._targets: dict[tuple[Path, str], str | Path] = {}
        """Maps a file and an include's operand to the new name, or to the file whose copy it must name."""
        self.unsaved: list[str] = []
        """Why the copy may not compile on another machine."""
        directives: dict[tuple[Path, str], list[Include]] = {}
        for each in includes:
            directives.setdefault((each.file, each.operand), []).append(each)
        for uses in directives.values():
            self._resolve_include(uses)

    def place(self, file: Path) -> str:
        return f"{self._folders[file.parent]}/{file.name}"

    def include_dirs(self, folders: Iterable[Path]) -> list[str]:
        """Drops a folder from which nothing was copied, since an archive would not keep it."""
        places = (self._folders.get(Path(realpath(folder))) for folder in folders)
        names_copies = any(isinstance(target, Path) for target in self._targets.values())
        return [*filter(None, places), *[SOURCES] * names_copies]

    def write(self, folder: Path, link_data: bool = False) -> None:
        """`link_data` is for data files that nobody edits."""
        for file in self._files:
            copy = folder / self.place(file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file in self._texts or file in self._edited:
                copy.write_bytes(self._content(file))
            elif link_data and file in self._data:
                link_or_copy(file, copy)
            else:
                shutil.copyfile(file, copy)

    def kernel(self, source: Path, options: BuildOptions) -> "KernelCopy":
        return KernelCopy(
            {self.place(file): self._content(file) for file in self._files},
            self.place(located(source)),
            self.include_dirs(options.include_dirs),
            {place: folder for folder, place in self._folders.items()},
        )

    def _content(self, file: Path) -> bytes:
        """Compilers cannot read UTF-16, so that becomes UTF-8. Any other file keeps its bytes if it can."""
        content = self._edited.get(file) or read_source_bytes(file)
        text = "" if is_binary(file) else source_text(content)
        rewritten = ANY_OPERAND.sub(
            lambda old: f"{old[1]} {new}" if (new := self._operand(file, old[2])) else old[0], text
        )
        is_utf_16 = b"\0" in content and file in self._texts
        return rewritten.encode() if is_utf_16 or rewritten != text else content

    def _operand(self, file: Path, old: str) -> str | None:
        target = self._targets.get((file, old))
        if isinstance(target, Path):
            return '"{}"'.format(self.place(target).removeprefix(f"{SOURCES}/"))
        return None if target == old else target

    @cached_property
    def _folders(self) -> dict[Path, str]:
        return {
            folder: str(Path(SOURCES, str(number), folder.relative_to(commonpath(tree))))
            for number, tree in enumerate(self._trees, 1)
            for folder in sorted(tree)
        }

    def _resolve_include(self, uses: list[Include]) -> None:
        """`uses` are one directive, as each build reads it."""
        file, operand = uses[0].file, uses[0].operand
        targets, ways = set(map(_target, uses)), [way for use in uses for way in use.found]
        if len(targets) == 1 and (target := targets.pop()):
            self._targets[file, operand] = target
            if isinstance(target, Path):
                return
        elif not all(starmap(_is_portable, ways)):
            self.unsaved.append(f"{file.name} includes a file by a full path or a link that must stay")
        elif operand[0] not in '"<' and not all(use.found for use in uses):
            self.unsaved.append(f"{file.name} includes a file whose name a macro puts together")
        for folder, name in ways:
            if _is_portable(folder, name):
                self._join({Path(normpath(folder / up)) for up in Path(name).parents})

    def _join(self, folders: set[Path]) -> None:
        first, *others = [tree for tree in self._trees if tree & folders]
        first.update(folders, *others)
        self._trees = [tree for tree in self._trees if not any(tree is other for other in others)]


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


def copy_of(source: Path, options: BuildOptions, edits: Iterable[EditedFile] = ()) -> KernelCopy:
    return SourceTree([(source, options)], edits=edits).kernel(source, options)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def link_or_copy(file: Path, copy: Path) -> None:
    """A hard link takes no room, but not every file system has one, and none leads to another."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        copy.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, copy)


def _target(use: Include) -> str | Path | None:
    """Returns the name if it can stay, or else the file. None if the directive is ambiguous."""
    if not use.is_exact:
        return None
    for folder, name in use.found[:1]:
        if ".." in Path(name).parts or not _is_portable(folder, name):
            return located(folder / name)
    return use.names[0]


def _is_portable(folder: Path, name: str) -> bool:
    """True if the name leads to the same file in a tree that has no links and no empty folders."""
    is_plain = not Path(name).is_absolute() and str(Path(name)) == normpath(name)
    return is_plain and located(folder / name) == Path(normpath(folder / name))
