"""Removing components. Packages that something else uses stay."""

from isatool.base.errors import InputError
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.installation import installations, matching_installations, record_path
from isatool.toolchain.request import Request
from isatool.toolchain.store import size_on_disk


def remove(cache: ToolchainCache, requests: list[Request] | None) -> tuple[list[str], int]:
    """The names removed and the bytes freed. None removes everything."""
    with cache.locked():
        names = [each.name for each in installations(cache)] if requests is None else _names(cache, requests)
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


def _names(cache: ToolchainCache, requests: list[Request]) -> list[str]:
    names = []
    for request in requests:
        matching = matching_installations(cache, request)
        if not matching:
            raise InputError(f"{request.name} is not installed. `isatool toolchain list` shows what is.")
        names += [installation.name for installation in matching]
    return list(dict.fromkeys(names))
