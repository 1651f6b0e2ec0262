"""A run as one zip file, which GitLab and GitHub both take as an attachment."""

import stat
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE
from isatool.base.scratch import Scratch
from isatool.base.whole_file import NO_ROOM

MOST_FILES = 2000
MOST_BYTES = 256 << 20
MOST_DEPTH = 32


def is_saved_run(path: Path) -> bool:
    """True for a run folder, its run.json, or an archive."""
    return (path / RUN_FILE).is_file() or (path.is_file() and (path.name == RUN_FILE or _is_archive(path)))


def write_archive(file: Path, top: str, files: Mapping[str, bytes]) -> None:
    """Entries have no owner and no date, so equal contents give an equal archive."""
    with ZipFile(file, "x") as archive:
        for name, content in sorted(files.items()):
            entry = ZipInfo(f"{top}/{name}")
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Unpacks an archive for the length of the `with` block. Any other path is yielded as it is."""
    if not _is_archive(path):
        yield path
        return
    with scratch_folder(path) as scratch:
        _unpack(path, scratch)
        found = [*scratch.glob(RUN_FILE), *scratch.glob(f"*/{RUN_FILE}")]
        if len(found) != 1:
            raise InputError(f"{path} is not an archive from `isatool bug`, which holds one {RUN_FILE}.")
        yield found[0].parent


@contextmanager
def scratch_folder(original: Path) -> Iterator[Path]:
    """A temporary folder for a copy of `original`. An InputError names the original, not the copy."""
    with Scratch() as folder:
        try:
            yield folder
        except InputError as error:
            raise type(error)(str(error).replace(str(folder), str(original))) from None


def require_within_limits(name: Path, sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        raise InputError(f"{name} holds more than {MOST_FILES:,} files or {MOST_BYTES >> 20} MiB, the limit.")


def _is_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".zip" or file.read(4) == b"PK\x03\x04"


def _unpack(path: Path, folder: Path) -> None:
    require_within_limits(path, [path.stat().st_size])
    try:
        with ZipFile(path) as archive:
            # zipfile gives no more than the size that an entry declares.
            require_within_limits(path, [entry.file_size for entry in archive.infolist()])
            for entry in archive.infolist():
                if reason := _refusal_reason(entry):
                    raise InputError(f"{path} is refused: its entry {entry.filename[:200]!r} {reason}.")
            archive.extractall(folder)
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        raise InputError(f"{path} cannot be unpacked, and may be cut short or damaged: {error}") from None


def _refusal_reason(entry: ZipInfo) -> str | None:
    name = PurePosixPath(entry.filename)
    if not name.parts or name.is_absolute() or ".." in name.parts:
        return "leads out of the archive"
    if len(name.parts) > MOST_DEPTH:
        return f"is nested more than {MOST_DEPTH} deep"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    # zipfile expands bzip2 and LZMA in memory with no bound, whatever size was declared.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "is not compressed with deflate"
    return None
