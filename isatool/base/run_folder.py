"""The folder that one command saves. It appears whole or not at all, and never replaces another.

It holds checksums, by which a file that was cut short, edited, swapped or lost is noticed.
"""

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path, PurePath

import msgspec

from isatool.base.errors import InputError
from isatool.base.scratch import Scratch
from isatool.base.text_file import decode_text
from isatool.base.whole_file import explaining_failure

RUN_FILE = "run.json"
DEFAULT_PARENT = Path("reports")
MAX_FILE_BYTES = 256 << 20

CHECKSUMS_FILE = "checksums.json"

# `isatool report` may write the reports anew, and the issue is there to be edited.
_UNCHECKED = ("report.html", "report.md", "rows.csv", "issue.md", ".gitignore", CHECKSUMS_FILE)
DATA_SUFFIXES = (".npy", ".bin")
"""A file of data is never read whole here, so it may have any size."""
_BINARY = (".spv", *DATA_SUFFIXES)
_LINE_END = re.compile(rb"\r+\n")


def check_destination(out: Path | None) -> None:
    """Call this before the work, so that minutes of it are not lost to a bad `--out`."""
    folder = out or DEFAULT_PARENT
    with _saving_in(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        with tempfile.TemporaryFile(dir=existing) as trial:
            trial.write(b"room")


def _saving_in(folder: Path) -> AbstractContextManager[None]:
    return explaining_failure(f"save a run in {folder}", "another folder with --out")


@dataclass
class NewFolder:
    path: Path
    """This is a temporary folder inside the `with` block, and the final folder after it."""


@contextmanager
def new_run_folder(name: str, out: Path | None, private: bool = False) -> Iterator[NewFolder]:
    """The folder becomes `out` if that is new or empty, and else `<name>-<time>` inside `out`.

    Only its owner can open a `private` one, and git ignores it.
    """
    parent = out or DEFAULT_PARENT
    plain = re.sub(r"[^A-Za-z0-9_+-]+", "_", name)[:100]
    stem = f"{plain if plain.strip('_') else 'run'}-{datetime.now():%Y%m%d-%H%M%S}"
    dated = (parent / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    is_new = out is not None and not os.path.lexists(out)
    beside = parent.parent if is_new else parent
    with _saving_in(parent), ExitStack() as stack:
        beside.mkdir(parents=True, exist_ok=True)
        draft = stack.enter_context(Scratch(beside)) / "run"
        draft.mkdir(0o700 if private else 0o777)
        if private:
            (draft / ".gitignore").write_text("*\n")
        folder = NewFolder(draft)
        yield folder
        if (draft / RUN_FILE).exists():
            seal(draft)
        if out is not None and not is_new and len(list(parent.iterdir())) == 1:
            if private:
                parent.chmod(0o700)
            folder.path = _move_contents(draft, parent)
        else:
            folder.path = next(
                each for each in chain([parent] if is_new else [], dated) if _rename_if_free(draft, each)
            )


def seal(folder: Path) -> None:
    """Writes the checksums of the files as they are now."""
    names = (str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
    sums = {name: _checksum_of_file(name, folder / name) for name in names if name not in _UNCHECKED}
    (folder / CHECKSUMS_FILE).write_bytes(_encoded(sums))


def saved_checksums(folder: Path) -> dict[str, str] | None:
    """None for a run of isatool 0.2.0, which saved none, and for a run.json that was moved by itself."""
    if not os.path.lexists(folder / CHECKSUMS_FILE):
        return None
    try:
        sums = msgspec.json.decode(read_run_file(folder, CHECKSUMS_FILE), type=dict[str, str])
    except msgspec.DecodeError as error:
        raise damaged(folder, f"{CHECKSUMS_FILE} cannot be read ({error})") from None
    if RUN_FILE not in sums:
        raise damaged(folder, f"{CHECKSUMS_FILE} does not list {RUN_FILE}")
    return sums


def require_unchanged(folder: Path) -> None:
    for name, checksum in (saved_checksums(folder) or {}).items():
        if _checksum_of_file(name, run_file(folder, name)) != checksum:
            raise damaged(folder, f"{name} was cut short or changed after the run was saved")


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"{folder} is damaged: {cause}. Get another copy, or make the run again.")


def _rename_if_free(draft: Path, folder: Path) -> bool:
    try:
        draft.rename(folder)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        return False
    return True


def _move_contents(draft: Path, folder: Path) -> Path:
    """An existing folder may be someone's working directory, so it stays. run.json comes last."""
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == RUN_FILE):
        shutil.move(entry, folder)
    return folder


def read_run_file(folder: Path, name: str) -> str:
    return decode_text(read_run_bytes(folder, name))


def read_run_bytes(folder: Path, name: str) -> bytes:
    file = run_file(folder, name)
    _require_readable_size(file)
    with _reading(file):
        return file.read_bytes()


def run_file(folder: Path, name: str) -> Path:
    """A saved run is untrusted, so a name that leads out of its folder is refused."""
    if "\0" in name:
        raise InputError(f"{folder}: {name[:200]!r} cannot be the name of a file.")
    file = Path(os.path.realpath(folder / name))
    if not file.is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: {name} lies outside the run folder.")
    if not os.path.isfile(file):  # noqa: PTH113 (Path raises for a name that is too long)
        raise InputError(f"{folder}: the run's file {name} is missing.")
    if PurePath(name).suffix.lower() not in DATA_SUFFIXES:
        _require_readable_size(file)
    return file


def _require_readable_size(file: Path) -> None:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def _checksum_of_file(name: str, file: Path) -> str:
    with _reading(file), file.open("rb") as opened:
        if PurePath(name).suffix.lower() in _BINARY:
            return hashlib.file_digest(opened, "sha256").hexdigest()
        return checksum_of(name, opened.read())


def checksum_of(name: str, content: bytes) -> str:
    """Git and editors change a text's line ends and its byte-order mark, and that is no damage."""
    if PurePath(name).suffix.lower() not in _BINARY:
        content = content.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
        # The search takes ten times as long as the hash.
        content = _LINE_END.sub(b"\n", content) if b"\r" in content else content
    return hashlib.sha256(content).hexdigest()


def checksums_file(files: Mapping[str, bytes]) -> bytes:
    """The contents of checksums.json, for `files` keyed by their paths in the run folder."""
    return _encoded({name: checksum_of(name, files[name]) for name in files if name not in _UNCHECKED})


def _encoded(sums: dict[str, str]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(sums, order="sorted")) + b"\n"
