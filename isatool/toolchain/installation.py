"""Installed components: their records, the environment that each needs on this host, and their removal."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from isatool.base.errors import InputError
from isatool.toolchain import host
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.environment import C_LIBRARY, Environment, SupportLibrary
from isatool.toolchain.request import LATEST, Request
from isatool.toolchain.store import is_intact, size_on_disk
from isatool.toolchain.versions import Version, numbers


class SupportPackage(msgspec.Struct, frozen=True):
    """A package of general libraries, which the host's own replace where they are as new."""

    library_dir: str
    """The path is relative to the cache's folder of packages."""
    sonames: dict[str, Version]
    needs_glibc: Version


class Record(msgspec.Struct, frozen=True):
    component: str
    version: str
    suite: str
    prefix: str
    """The folder's name, which holds a hash of the packages in it."""
    packages: list[str]
    main_file: str
    library_dirs: list[str]
    variables: dict[str, str]
    support: list[SupportPackage]
    needs_glibc: Version
    suite_glibc: Version


@dataclass(frozen=True)
class Installation:
    cache: ToolchainCache
    name: str
    """The name includes the full version, if the component has several."""
    record: Record

    @property
    def prefix(self) -> Path:
        return self.cache.prefixes / self.record.prefix

    @property
    def main_file(self) -> Path:
        return self.prefix / self.record.main_file

    @property
    def folders(self) -> list[Path]:
        return [self.prefix, *(self.cache.packages / name for name in self.record.packages)]

    def is_intact(self, thorough: bool = False) -> bool:
        return all(is_intact(folder, thorough) for folder in self.folders)

    def environment(self) -> Environment:
        record = self.record
        general = [each for each in record.support if C_LIBRARY not in each.sonames]
        used = [each for each in general if not self._host_has(each)]
        if host.glibc() < max([record.needs_glibc, *(each.needs_glibc for each in used)]):
            used += [each for each in record.support if C_LIBRARY in each.sonames]
        return Environment(
            library_dirs=tuple(self.prefix / folder for folder in record.library_dirs),
            variables=tuple((name, str(self.prefix / path)) for name, path in record.variables.items()),
            support=tuple(sorted(map(self._support_library, used))),
        )

    def _host_has(self, package: SupportPackage) -> bool:
        """An older copy on the search path would break the host's Python, which links zlib and expat too."""
        return all(
            (host.library_version(soname), host.glibc()) >= (version, self.record.suite_glibc)
            for soname, version in package.sonames.items()
        )

    def _support_library(self, package: SupportPackage) -> SupportLibrary:
        soname = C_LIBRARY if C_LIBRARY in package.sonames else min(package.sonames)
        folder = self.cache.packages / package.library_dir
        return SupportLibrary(soname, package.sonames[soname], self.record.suite_glibc, folder)


def installations(cache: ToolchainCache, pattern: str = "*") -> Iterator[Installation]:
    """The components with a readable record. `NAME-latest` links to one of them, and is left out."""
    for path in sorted(cache.records.glob(f"{pattern}.json")):
        if not path.is_symlink() and (installation := _read(cache, path)):
            yield installation


def matching_installations(cache: ToolchainCache, request: Request) -> list[Installation]:
    """The installations that match the request, intact or not, newest first."""
    if request.version in (None, LATEST):
        return list(filter(None, [_read(cache, record_path(cache, request.name))]))
    versions = installations(cache, f"{request.component.name}-*")
    matching = (each for each in versions if request.accepts(each.record.version))
    return sorted(matching, key=lambda each: numbers(each.record.version), reverse=True)


def find_installation(cache: ToolchainCache, request: Request) -> Installation | None:
    return next(iter(matching_installations(cache, request)), None)


def record_path(cache: ToolchainCache, name: str) -> Path:
    return cache.records / f"{name}.json"


def _read(cache: ToolchainCache, path: Path) -> Installation | None:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=Record)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError):
        return None
    return Installation(cache, path.resolve().stem, record)


def remove(cache: ToolchainCache, requests: list[Request] | None) -> tuple[list[str], int]:
    """Returns the names removed and the bytes freed. None removes everything. Shared packages stay."""
    with cache.locked():
        names = (
            [each.name for each in installations(cache)]
            if requests is None
            else _installed_names(cache, requests)
        )
        # Records go first, so that nothing is ever listed as installed and half gone.
        for name in names:
            record_path(cache, name).unlink()
        for link in cache.records.iterdir():
            if not link.exists():
                link.unlink()
        used = {folder for installation in installations(cache) for folder in installation.folders}
        unused = {*cache.prefixes.iterdir(), *cache.packages.iterdir()} - used
        if not used:
            unused |= {cache.indexes, cache.records}
        freed = sum(map(size_on_disk, unused))
        for folder in unused:
            cache.discard(folder)
    return names, freed


def _installed_names(cache: ToolchainCache, requests: list[Request]) -> list[str]:
    names = []
    for request in requests:
        matching = matching_installations(cache, request)
        if not matching:
            raise InputError(f"{request.name} is not installed. `isatool toolchain list` shows what is.")
        names += [installation.name for installation in matching]
    return list(dict.fromkeys(names))
