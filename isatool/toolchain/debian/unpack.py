"""Unpacking a .deb, with nothing written outside its folder and none of its scripts run."""

import io
import lzma
import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from debian.arfile import ArError, ArFile

from isatool.base.errors import EnvironmentFailure
from isatool.base.interruption import stop_if_interrupted

_NEVER_READ = tuple(
    f"usr/{folder}/"
    for folder in ("share/man", "share/locale", "share/lintian", "include", "lib/x86_64-linux-gnu/gconv")
)
# The tests check the bindings against these.
_HEADERS = tuple(f"usr/include/{start}" for start in ("level_zero/", "xrt/", "xocl_", "uuid/"))


class _Interruptible(io.BytesIO):
    """Expanding LLVM takes many seconds, which Ctrl-C must not wait for."""

    def read(self, size: int | None = -1, /) -> bytes:
        stop_if_interrupted()
        return super().read(size)


def unpack(deb: bytes, name: str, folder: Path) -> None:
    """Takes only files and links. (Debian 12's Python lacks tarfile's extraction filters.)"""
    folder.mkdir()
    links: dict[Path, str] = {}
    with _open_data(deb, name) as data:
        for member in filter(_is_wanted, data):
            path = _inside(folder, member.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.issym():
                links[path] = member.linkname
            elif member.islnk():
                shutil.copy(_inside(folder, member.linkname), path)
            elif contents := data.extractfile(member):
                with path.open("wb") as file:
                    shutil.copyfileobj(contents, file, 1 << 20)
                path.chmod(0o755 if member.mode & 0o100 else 0o644)
        # Links come last, so that nothing is ever written through one.
        for path, target in links.items():
            if os.path.lexists(path):
                raise tarfile.TarError(f"{path.relative_to(folder)} is a link and something else too")
            path.symlink_to(target)
        for path in links:
            if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
                raise tarfile.TarError(f"the link {path.relative_to(folder)} leads out of it")


def read_files(deb: bytes, name: str, pattern: str, most_bytes: int) -> list[bytes]:
    with _open_data(deb, name) as data:
        matching = (each for each in data if each.isfile() and PurePosixPath(each.name).match(pattern))
        return [file.read(most_bytes) for member in matching if (file := data.extractfile(member))]


@contextmanager
def _open_data(deb: bytes, name: str) -> Iterator[tarfile.TarFile]:
    try:
        parts = ArFile(fileobj=io.BytesIO(deb)).getmembers()
    except (ArError, OSError, ValueError) as error:
        raise EnvironmentFailure(f"The package {name} is not a .deb file.") from error
    packed = b"".join(part.read() for part in parts if part.name.startswith("data.tar"))
    try:
        with tarfile.open(fileobj=_Interruptible(packed)) as data:
            yield data
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise EnvironmentFailure(f"The package {name} cannot be unpacked: {error}.") from error


def _is_wanted(member: tarfile.TarInfo) -> bool:
    name = member.name.removeprefix("./")
    if (name.startswith(_NEVER_READ) and not name.startswith(_HEADERS)) or (
        name.startswith("usr/share/doc/") and not name.endswith("/copyright")
    ):
        return False
    # An absolute link would lead to the host's files.
    return member.isfile() or member.islnk() or (member.issym() and not member.linkname.startswith("/"))


def _inside(folder: Path, name: str) -> Path:
    if name.startswith("/") or ".." in PurePosixPath(name).parts:
        raise tarfile.TarError(f"{name} lies outside it")
    return folder / name
