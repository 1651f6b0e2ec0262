"""Installing and removing components. Whatever stops it, the cache holds only whole things."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed

import msgspec
from rich.filesize import decimal

from isatool.results.errors import EnvironmentFailure, InputError
from isatool.results.progress import progress
from isatool.toolchain import host, store
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.debian.archive import Archive
from isatool.toolchain.debian.download import BadDownload
from isatool.toolchain.debian.index import Package
from isatool.toolchain.debian.unpack import unpack
from isatool.toolchain.installation import Installation, find_installation, installations, record_path
from isatool.toolchain.plan import Plan, make_plan
from isatool.toolchain.prefix import assemble
from isatool.toolchain.request import LATEST, Request

_PARALLEL_DOWNLOADS = 6


def install(cache: ToolchainCache, requests: list[Request], refresh: bool = False) -> list[Installation]:
    """With `refresh`, `latest` is looked up again, and every byte of what is installed is checked."""
    host.glibc()
    with cache.locked():
        # Looked at under the lock, since another process may have just done the work.
        done = {each.name: kept for each in requests if (kept := _keep(cache, each, refresh))}
        wanted = list({each.name: each for each in requests if each.name not in done}.values())
        if wanted:
            done |= _install_from_archive(cache, wanted)
    return [done[request.name] for request in requests]


def remove(cache: ToolchainCache, requests: list[Request]) -> tuple[list[str], int]:
    """The names removed and the bytes freed. Packages that something else uses stay."""
    with cache.locked():
        names = list(dict.fromkeys(name for request in requests for name in _matching(cache, request)))
        for name in names:
            record_path(cache, name).unlink()
        for link in cache.records.iterdir():
            if not link.exists():
                link.unlink()
        used = {folder for installation in installations(cache) for folder in installation.folders}
        unused = {*cache.prefixes.iterdir(), *cache.packages.iterdir()} - used
        freed = sum(map(store.size_on_disk, unused))
        for folder in unused:
            cache.discard(folder)
    return names, freed


def _matching(cache: ToolchainCache, request: Request) -> list[str]:
    if request.version in (None, LATEST):
        found = list(filter(None, [find_installation(cache, request)]))
    else:
        versions = installations(cache, f"{request.component.name}-*")
        found = [each for each in versions if request.accepts(each.record.version)]
    if not found:
        raise InputError(f"{request.name} is not installed. `isatool toolchain list` shows what is.")
    return [installation.name for installation in found]


def _keep(cache: ToolchainCache, request: Request, refresh: bool) -> Installation | None:
    installation = find_installation(cache, request)
    if installation is None or (refresh and request.version == LATEST):
        return None
    if not installation.is_intact(thorough=refresh):
        progress().say(f"The cache's copy of {installation.name} is damaged, so it is installed again.")
        return None
    return installation


def _install_from_archive(cache: ToolchainCache, requests: list[Request]) -> dict[str, Installation]:
    try:
        return _attempt(cache, requests, bypass_caches=False)
    except BadDownload as error:
        # A mirror in mid-update, or a proxy with an old index, names files that are gone.
        progress().say(f"{error} Trying again with fresh package lists.")
    try:
        return _attempt(cache, requests, bypass_caches=True)
    except BadDownload as error:
        raise EnvironmentFailure(
            f"{error} Nothing from it was installed. Try again later, or set ISATOOL_MIRROR to another "
            "Debian mirror."
        ) from error


def _attempt(cache: ToolchainCache, requests: list[Request], bypass_caches: bool) -> dict[str, Installation]:
    with Archive(cache.indexes, bypass_caches) as archive:
        archive.load([request.sources()[0].suite for request in requests])
        plans = [make_plan(request, archive, _installed_versions(cache, request)) for request in requests]
        _fetch(cache, archive, _announce(cache, plans))
    return {plan.request.name: _record(cache, plan) for plan in plans}


def _installed_versions(cache: ToolchainCache, request: Request) -> list[str]:
    versions = (each.record.version for each in installations(cache, f"{request.component.name}-*"))
    return [version for version in versions if not request.accepts(version)]


def _announce(cache: ToolchainCache, plans: list[Plan]) -> list[Package]:
    """Says what will be downloaded, with a shared package counted for the first that needs it."""
    missing: dict[str, Package] = {}
    shares = []
    for plan in plans:
        new = {
            package.folder_name: package
            for package in plan.packages
            if package.folder_name not in missing
            and not store.is_intact(cache.packages / package.folder_name, thorough=True)
        }
        missing |= new
        if new:
            shares.append(f"{plan.name} ({decimal(sum(package.size for package in new.values()))})")
    if missing:
        total = decimal(sum(package.size for package in missing.values()))
        progress().say(f"Downloading {total} into {cache.folder}: {', '.join(shares)}.")
    return list(missing.values())


def _fetch(cache: ToolchainCache, archive: Archive, packages: list[Package]) -> None:
    def fetch_one(package: Package, advance: Callable[[int], None]) -> None:
        staged = cache.staging / package.folder_name
        unpack(archive.download(package, advance), staged)
        store.seal(staged)
        cache.publish(staged, cache.packages / package.folder_name)

    largest_first = sorted(packages, key=lambda package: -package.size)
    with (
        progress().step("Downloading", sum(package.size for package in packages)) as advance,
        ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool,
    ):
        try:
            for future in as_completed([pool.submit(fetch_one, each, advance) for each in largest_first]):
                future.result()
        finally:
            archive.cancel()


def _record(cache: ToolchainCache, plan: Plan) -> Installation:
    record = assemble(cache, plan)
    staged = cache.staging / "record"
    staged.write_bytes(msgspec.json.encode(record))
    path = staged.replace(record_path(cache, plan.name))
    if plan.request.version == LATEST:
        staged.symlink_to(path.name)
        staged.replace(record_path(cache, plan.request.name))
    return Installation(cache, plan.name, record)
