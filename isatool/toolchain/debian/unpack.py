"""Unpacking a .deb, with nothing written outside its folder and none of its scripts run."""

import io
import lzma
import tarfile
from pathlib import Path, PurePosixPath

from debian.arfile import ArError, ArFile

from isatool.results.errors import EnvironmentFailure

_NEVER_READ = tuple(
    f"usr/{folder}/"
    for folder in ("share/man", "share/locale", "share/lintian", "include", "lib/x86_64-linux-gnu/gconv")
)


def unpack(deb: bytes, folder: Path) -> None:
    folder.mkdir()
    try:
        with _open_data(deb) as data:
            data.extractall(folder, filter=_wanted)
    except (ArError, tarfile.TarError, lzma.LZMAError) as error:
        raise EnvironmentFailure(f"The package {folder.name} cannot be unpacked: {error}.") from error


def read_files(deb: bytes, pattern: str) -> list[bytes]:
    with _open_data(deb) as data:
        matching = (each for each in data if each.isfile() and PurePosixPath(each.name).match(pattern))
        return [file.read() for member in matching if (file := data.extractfile(member))]


def _open_data(deb: bytes) -> tarfile.TarFile:
    for member in ArFile(fileobj=io.BytesIO(deb)).getmembers():
        if member.name.startswith("data.tar"):
            return tarfile.open(fileobj=io.BytesIO(member.read()), mode="r|*")
    raise ArError("it holds no data")


def _wanted(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    name = member.name.removeprefix("./")
    documentation = name.startswith("usr/share/doc/") and not name.endswith("/copyright")
    # An absolute link would lead to the host's files.
    if documentation or name.startswith(_NEVER_READ) or (member.issym() and member.linkname.startswith("/")):
        return None
    return tarfile.data_filter(member, folder)
