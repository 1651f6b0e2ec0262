"""The edited files as a unified diff against the user's own, byte for byte."""

import difflib
import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from isatool.base.registry import is_binary
from isatool.base.text_file import read_source_bytes
from isatool.case.model import EditedFile

_ESCAPES = {ord('"'): b'\\"', ord("\\"): b"\\\\"}


class Patch(NamedTuple):
    diff: bytes
    """It has the files' own encodings and line ends, so it must be written as it is."""
    root: Path | None
    """The folder in which `git apply` or `patch -p1` takes it. None if it is empty."""

    @property
    def text(self) -> str:
        """Returns it for display."""
        return self.diff.replace(b"\0", b"").decode(errors="replace")


def patch_of(files: Iterable[EditedFile]) -> Patch:
    """A binary module has no diff. Both tools refuse a link, so the patch names the file behind it."""
    edited = {Path(os.path.realpath(each.path)): each.content for each in files if not is_binary(each.path)}
    changes = {path: (old, new) for path, new in edited.items() if (old := read_source_bytes(path)) != new}
    if not changes:
        return Patch(b"", None)
    root = _root(Path(os.path.commonpath([path.parent for path in changes])))
    lines = (line for path in sorted(changes) for line in _diff(path.relative_to(root), *changes[path]))
    return Patch(b"".join(lines), root)


def _root(folder: Path) -> Path:
    """A repository's patches name their files from its top."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _diff(path: Path, old: bytes, new: bytes) -> Iterator[bytes]:
    """Only a line feed ends a line, as both tools have it."""
    names = _name("a", path), _name("b", path)
    for line in difflib.diff_bytes(difflib.unified_diff, [*BytesIO(old)], [*BytesIO(new)], *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _name(prefix: str, path: Path) -> bytes:
    """Quotes a name with spaces or unusual characters, in C's way."""
    name = os.fsencode(f"{prefix}/{path.as_posix()}")
    escaped = b"".join(
        _ESCAPES.get(each, bytes([each]) if 32 <= each < 127 else b"\\%03o" % each) for each in name
    )
    return b'"%s"' % escaped if escaped != name or b" " in name else name
