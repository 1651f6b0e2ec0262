"""The chain of trust: pinned keys sign the release file, which hashes Packages, which hashes each .deb."""

import bz2
import gzip
import hashlib
import io
import lzma
import time
import zlib
from collections.abc import Callable
from concurrent.futures import as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from pathlib import Path
from typing import IO, Self, TypeVar

from debian.deb822 import Release
from pysequoia import Cert
from rich.filesize import decimal

from isatool.base.errors import EnvironmentFailure
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.toolchain.debian import signature
from isatool.toolchain.debian.download import BadDownload, Downloader, NotFound, redacted
from isatool.toolchain.debian.index import Index, Package, Suite
from isatool.toolchain.debian.mirrors import Mirrors
from isatool.toolchain.debian.unpack import read_files

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_PARALLEL_DOWNLOADS = 6
_KEYRING = "debian-archive-keyring"
_PACKAGES = "main/binary-amd64/Packages"
_OPENERS: dict[str, Callable[[IO[bytes]], IO[bytes] | io.BufferedIOBase]] = {
    ".xz": lzma.LZMAFile,
    ".bz2": bz2.BZ2File,
    ".gz": lambda file: gzip.GzipFile(fileobj=file),
    "": lambda file: file,
}
"""They are keyed by the package list's suffix. The first that a release names is taken."""
# Debian's release file and keyring are 0.2 MB each. A package list is 11 MB, and 60 MB once expanded.
_MOST_SMALL_FILE_BYTES, _MOST_INDEX_BYTES, _MOST_EXPANDED_BYTES = 4 << 20, 64 << 20, 400 << 20
# Each release's keyring gains the keys of the next, so a walk along them leads to keys newer than our pins.
_KEYRING_SUITES = ("trixie", "forky", "stable")


class NoMirror(EnvironmentFailure):
    """None of the mirrors gave a suite's release file."""


class SuiteNotMirrored(NoMirror):
    """The mirrors answered, but do not carry the suite."""


@dataclass(frozen=True)
class _Release:
    """A release file as the mirror sent it, before its signature is checked."""

    suite: str
    mirror: str
    message: bytes
    detached_signature: bytes | None
    index_suffix: str
    index_size: int
    index_sha256: str
    by_hash: bool
    valid_until: str | None


class Archive:
    def __init__(self, index_folder: Path, mirrors: Mirrors) -> None:
        self._index_folder = index_folder
        self._mirrors = mirrors
        self._keys = signature.users_keys()
        self._downloader = Downloader(mirrors.proxies, mirrors.bypass_caches)
        self._verified: dict[str, Index] = {}

    def load(self, suites: list[str]) -> None:
        """Fetches the suites' package lists side by side, and checks their signatures."""
        names = dict.fromkeys(layer for suite in suites for layer in _layers(suite))
        for release, index in self._fetch([name for name in names if name not in self._verified]):
            if not self._authenticate(release, index) and not self._follow_key_rotation(release):
                raise BadDownload(
                    f"The list of {release.suite} at {redacted(release.mirror)} is not signed by Debian. "
                    "Check this machine's clock. For a mirror with a key of its own, set ISATOOL_MIRROR_KEY."
                )
            _warn_if_expired(release)
            self._verified[release.suite] = index

    def suite(self, name: str) -> Suite:
        self.load([name])
        return Suite(name, [self._verified[layer] for layer in _layers(name)])

    def mirror_of(self, suite: str) -> str:
        """The first mirror that has the suite. This fetches one small file, and keeps nothing."""
        return redacted(self._find_release(suite).mirror)

    def download(self, package: Package, advance: Callable[[int], None] = lambda _count: None) -> bytes:
        return self._downloader.get_checked(package.url, package.size, package.sha256, advance)

    def in_parallel(self, job: Callable[[Item], Outcome], items: list[Item]) -> list[Outcome]:
        """Runs downloads in threads. The first failure, or Ctrl-C, ends the others."""
        with Threads(_PARALLEL_DOWNLOADS) as pool:
            try:
                futures = [pool.submit(job, item) for item in items]
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                self._downloader.cancel()
                raise
        return [future.result() for future in futures]

    def _fetch(self, suites: list[str]) -> list[tuple[_Release, Index]]:
        releases = [self._find_release(suite) for suite in suites]
        new = [release for release in releases if self._cached_index(release) is None]
        size = sum(release.index_size for release in new)
        if new:
            progress().say(
                f"Reading Debian's package lists ({decimal(size)}): {', '.join(each.suite for each in new)}."
            )
        with progress().step("Reading package lists", size or None) as advance:
            return self.in_parallel(lambda release: (release, self._index(release, advance)), releases)

    def _find_release(self, suite: str) -> _Release:
        failures: list[BadDownload] = []
        gone = False
        for mirror in [*self._mirrors.urls, self._mirrors.retired]:
            if mirror and (mirror in self._mirrors.urls or gone):
                try:
                    return _read_release(suite, mirror, *self._signed_release(f"{mirror}/dists/{suite}"))
                except BadDownload as failure:
                    failures.append(failure)
                    gone |= isinstance(failure, NotFound)
        lines = [
            f"No mirror gave the package list of Debian {suite}.",
            *(f"  {failure}" for failure in failures),
            self._mirrors.advice(is_missing=gone),
        ]
        raise (SuiteNotMirrored if gone else NoMirror)("\n".join(lines))

    def _signed_release(self, folder: str) -> tuple[bytes, bytes | None]:
        """The release file, and its signature where a mirror keeps that in a file of its own."""
        get = partial(self._downloader.get, most_bytes=_MOST_SMALL_FILE_BYTES)
        try:
            return get(f"{folder}/InRelease"), None
        except NotFound:
            with suppress(NotFound):
                return get(f"{folder}/Release"), get(f"{folder}/Release.gpg")
            raise

    def _cached_index(self, release: _Release) -> bytes | None:
        path = self._index_folder / f"{release.suite}{release.index_suffix}"
        packed = path.read_bytes() if path.is_file() else b""
        return packed if hashlib.sha256(packed).hexdigest() == release.index_sha256 else None

    def _index(self, release: _Release, advance: Callable[[int], None]) -> Index:
        packed = self._cached_index(release)
        if packed is None:
            packed = self._download_index(release, advance)
            (self._index_folder / f"{release.suite}{release.index_suffix}").write_bytes(packed)
        try:
            with _OPENERS[release.index_suffix](io.BytesIO(packed)) as file:
                return Index(file.read(_MOST_EXPANDED_BYTES), release.mirror)
        except (lzma.LZMAError, zlib.error, OSError, EOFError) as error:
            raise BadDownload(f"The package list of {release.suite} cannot be read: {error}.") from error

    def _download_index(self, release: _Release, advance: Callable[[int], None]) -> bytes:
        def get(path: str) -> bytes:
            url = f"{release.mirror}/dists/{release.suite}/{path}"
            return self._downloader.get_checked(url, release.index_size, release.index_sha256, advance)

        # By hash, the list still matches while the mirror updates. Partial mirrors leave those files out.
        if release.by_hash:
            try:
                return get(f"main/binary-amd64/by-hash/SHA256/{release.index_sha256}")
            except NotFound:
                pass
        return get(_PACKAGES + release.index_suffix)

    def _authenticate(self, release: _Release, index: Index) -> bool:
        """Keys come from the suite's own keyring package, but only a pinned one can vouch for the suite."""
        if _is_signed(release, self._keys):
            return True
        offered = self._offered_keys(index)
        if not _is_signed(release, signature.pinned(offered)):
            return False
        self._keys += offered
        return True

    def _follow_key_rotation(self, release: _Release) -> bool:
        for suite in _KEYRING_SUITES:
            try:
                ((older, index),) = self._fetch([suite])
            except NoMirror:
                continue
            if self._authenticate(older, index):
                self._keys += self._offered_keys(index)
                if _is_signed(release, self._keys):
                    return True
        return False

    def _offered_keys(self, index: Index) -> list[Cert]:
        """The index may not be verified yet, so nothing is assumed of it."""
        try:
            package = index.matching(_KEYRING)[0]
        except (LookupError, ValueError):
            return []
        deb = self.download(replace(package, size=min(package.size, _MOST_SMALL_FILE_BYTES)))
        keyrings = read_files(deb, _KEYRING, f"{_KEYRING}.*", _MOST_SMALL_FILE_BYTES)
        return [key for keyring in keyrings for key in signature.read_keys(keyring)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._downloader.close()


def _layers(suite: str) -> list[str]:
    return list(dict.fromkeys([suite.removesuffix("-backports"), suite]))


def _read_release(suite: str, mirror: str, message: bytes, detached: bytes | None = None) -> _Release:
    try:
        fields = Release(message.decode(errors="replace"))
        listed = {each["name"]: each for each in fields["SHA256"]}
        suffix = next((each for each in _OPENERS if _PACKAGES + each in listed), "")
        entry = listed[_PACKAGES + suffix]
        size, sha256 = min(int(entry["size"]), _MOST_INDEX_BYTES), entry["sha256"]
    except (KeyError, TypeError, ValueError):
        raise BadDownload(f"{redacted(mirror)} answered, but not with Debian {suite} for amd64.") from None
    # Every suite is signed by the same keys, so the signature alone does not tell them apart.
    if suite not in (fields.get("Codename"), fields.get("Suite")):
        raise BadDownload(f"{redacted(mirror)} gave another suite in place of {suite}.")
    by_hash = fields.get("Acquire-By-Hash") == "yes"
    return _Release(
        suite, mirror, message, detached, suffix, size, sha256, by_hash, fields.get("Valid-Until")
    )


def _warn_if_expired(release: _Release) -> None:
    """This only warns, because old compilers come from snapshots and retired suites, which have expired."""
    end = parsedate_tz(release.valid_until)
    if end and mktime_tz(end) < time.time():
        progress().say(
            f"The mirror's copy of Debian {release.suite} expired on {time.strftime('%Y-%m-%d', end[:9])}, "
            "so there may be newer versions than it has."
        )


def _is_signed(release: _Release, keys: list[Cert]) -> bool:
    text = signature.signed_text(release.message, release.detached_signature, keys)
    # Read again from the signed part alone: text around a signature is not covered by it.
    return (
        text is not None
        and _read_release(release.suite, release.mirror, text).index_sha256 == release.index_sha256
    )
