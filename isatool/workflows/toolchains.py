"""List, install and remove the compilers and drivers in the private cache."""

import functools
from collections.abc import Iterable, Iterator

from isatool.base.errors import InputError
from isatool.results.toolchains import ToolchainEntry, ToolchainList, ToolchainRemoval
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.catalogue import CATALOGUE
from isatool.toolchain.installation import Installation, find_installation, installations, remove
from isatool.toolchain.own import igc as own_igc
from isatool.toolchain.own import mesa as own_mesa
from isatool.toolchain.own import nvrtc as own_nvrtc
from isatool.toolchain.request import Request, known_names, parse_request
from isatool.toolchain.resolve import SYSTEM
from isatool.toolchain.store import is_intact, size_on_disk


def list_toolchains() -> ToolchainList:
    """Lists what is installed, what the machine has, and what can be installed. Uses no network."""
    cache = ToolchainCache.locate()
    named = [(request, find_installation(cache, request)) for request in _requests(None)]
    shown = {installation.name for _, installation in named if installation}
    others = [
        (parse_request(each.name), each)
        for each in installations(cache)
        if each.name not in shown and each.record.component in CATALOGUE
    ]
    entries = [*_entries([*named, *others]), *_system_entries()]
    order = [*CATALOGUE, "nvrtc"]
    return _listing(cache, sorted(entries, key=lambda entry: order.index(entry.component)))


def install_toolchains(names: Iterable[str] | None) -> ToolchainList:
    """Installs the named components, or all for None. It moves `latest` on, and repairs damage."""
    from isatool.toolchain.installer import install

    cache, requests = ToolchainCache.locate(), _requests(names)
    installed = install(cache, requests, refresh=True)
    return _listing(cache, list(_entries(zip(requests, installed, strict=True))))


def remove_toolchains(names: Iterable[str] | None) -> ToolchainRemoval:
    """Removes the named components, or all for None."""
    removed, freed = remove(ToolchainCache.locate(), None if names is None else _requests(names))
    return ToolchainRemoval(removed=removed, freed_bytes=freed)


def _requests(names: Iterable[str] | None) -> list[Request]:
    wanted = known_names() if names is None else [names] if isinstance(names, str) else list(names)
    for name in wanted:
        if name == SYSTEM or "/" in name:
            raise InputError(
                f"{name} is not kept in isatool's cache. Pass it to --toolchain, --left or --right."
            )
    return [parse_request(name) for name in dict.fromkeys(wanted)]


def _listing(cache: ToolchainCache, entries: list[ToolchainEntry]) -> ToolchainList:
    return ToolchainList(cache=str(cache.folder), size_bytes=size_on_disk(cache.folder), toolchains=entries)


def _entries(pairs: Iterable[tuple[Request, Installation | None]]) -> Iterator[ToolchainEntry]:
    # Most packages serve several components.
    size_of, intact = functools.cache(size_on_disk), functools.cache(is_intact)
    for request, installation in pairs:
        component = request.component
        entry = ToolchainEntry(
            name=request.name, component=component.name, description=component.title, status="available"
        )
        if installation:
            folders = installation.folders
            entry.status = "installed" if all(map(intact, folders)) else "damaged"
            entry.version, entry.source = installation.record.version, installation.record.suite
            entry.path = str(installation.main_file)
            entry.size_bytes = sum(map(size_of, folders))
        yield entry


def _system_entries() -> Iterator[ToolchainEntry]:
    found = []
    if mesa := own_mesa.find_on_system():
        found.append(("mesa", mesa[0], own_mesa.version_of(mesa[0])))
    if igc := own_igc.find_on_system():
        found.append(("igc", igc[0], own_igc.version_of(igc[1])))
    if nvrtc := own_nvrtc.find_on_system():
        found.append(("nvrtc", nvrtc, own_nvrtc.version_of(nvrtc)))
    for family, library, version in found:
        yield ToolchainEntry(
            name=SYSTEM,
            component=family,
            description=CATALOGUE[family].title if family in CATALOGUE else "NVRTC: CUDA on NVIDIA",
            status="installed",
            version=version,
            source=SYSTEM,
            path=str(library),
        )
