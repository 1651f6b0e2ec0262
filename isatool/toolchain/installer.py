"""Installing components. However an install ends, the cache holds no partial package or prefix."""

from contextlib import suppress
from dataclasses import replace

import msgspec
from rich.filesize import decimal

from isatool.base.errors import EnvironmentFailure
from isatool.base.progress import progress
from isatool.toolchain import host, store
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.debian.archive import Archive, NoMirror, SuiteNotMirrored
from isatool.toolchain.debian.download import BadDownload
from isatool.toolchain.debian.index import Package
from isatool.toolchain.debian.mirrors import Mirrors, configured_mirrors
from isatool.toolchain.debian.unpack import unpack
from isatool.toolchain.installation import Installation, find_installation, installations, record_path
from isatool.toolchain.plan import Plan, links_a_skipped_library, make_plan
from isatool.toolchain.prefix import assemble
from isatool.toolchain.request import LATEST, Request


def install(cache: ToolchainCache, requests: list[Request], refresh: bool = False) -> list[Installation]:
    """With `refresh`, `latest` is looked up again, and every byte of what is installed is checked."""
    host.glibc()
    with cache.locked():
        # This is checked under the lock, since another process may have just done the work.
        done = {
            each.name: found for each in requests if (found := _usable_installation(cache, each, refresh))
        }
        wanted = list({each.name: each for each in requests if each.name not in done}.values())
        if wanted:
            done |= _install_from_archive(cache, wanted)
    return [done[request.name] for request in requests]


def _usable_installation(cache: ToolchainCache, request: Request, refresh: bool) -> Installation | None:
    installation = find_installation(cache, request)
    if installation is None or (refresh and request.version == LATEST):
        return None
    if not installation.is_intact(thorough=refresh):
        progress().say(f"The cache's copy of {installation.name} is damaged, so it is installed again.")
        return None
    return installation


def _install_from_archive(cache: ToolchainCache, requests: list[Request]) -> dict[str, Installation]:
    mirrors = configured_mirrors()
    retries = mirrors.retries()
    cannot = f"Cannot install {', '.join(request.name for request in requests)}."
    while True:
        try:
            return _attempt(cache, requests, mirrors)
        except NoMirror as error:
            raise EnvironmentFailure(f"{cannot} {error}") from error
        except BadDownload as error:
            if not retries:
                raise EnvironmentFailure(
                    f"{cannot} {error} Try again later, or set ISATOOL_MIRROR to another Debian mirror."
                ) from error
            # A mirror in mid-update, or a proxy with an old index, names files that are gone.
            progress().say(f"{error} Trying again with fresh package lists.")
            mirrors = retries.pop(0)


def _attempt(cache: ToolchainCache, requests: list[Request], mirrors: Mirrors) -> dict[str, Installation]:
    with Archive(cache.indexes, mirrors) as archive:
        # The lists are fetched ahead for speed. If a suite is missing, the plan tries the request's others.
        with suppress(SuiteNotMirrored):
            archive.load([request.sources()[0].suite for request in requests])
        plans = _fetch_planned(cache, archive, requests)
        short = [plan.request for plan in plans if links_a_skipped_library(plan, cache.packages)]
        in_full = [replace(each, component=replace(each.component, never_loaded=())) for each in short]
        final = {plan.request.name: plan for plan in plans + _fetch_planned(cache, archive, in_full)}
    return {name: _record(cache, plan) for name, plan in final.items()}


def _fetch_planned(cache: ToolchainCache, archive: Archive, requests: list[Request]) -> list[Plan]:
    plans = [make_plan(request, archive, _installed_versions(cache, request)) for request in requests]
    if missing := _announce(cache, plans):
        _fetch(cache, archive, missing)
    return plans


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
        share = sum(package.size for package in new.values())
        shares.append(f"{plan.name} ({decimal(share) if share else 'nothing more'})")
    if missing:
        total = decimal(sum(package.size for package in missing.values()))
        progress().say(f"Downloading {total} into {cache.folder}: {', '.join(shares)}.")
    return list(missing.values())


def _fetch(cache: ToolchainCache, archive: Archive, packages: list[Package]) -> None:
    def fetch_one(package: Package) -> None:
        staged = cache.staging / package.folder_name
        cache.discard(staged)
        unpack(archive.download(package, advance), package.name, staged)
        store.seal(staged)
        cache.publish(staged, cache.packages / package.folder_name)
        advance(package.size)

    # Unpacking takes as long as a quick download, so each byte counts twice.
    work = 2 * sum(package.size for package in packages)
    with progress().step("Downloading and unpacking", work) as advance:
        archive.in_parallel(fetch_one, sorted(packages, key=lambda package: package.size, reverse=True))


def _record(cache: ToolchainCache, plan: Plan) -> Installation:
    record, path = assemble(cache, plan), record_path(cache, plan.name)
    cache.write(path, msgspec.json.encode(record))
    if plan.request.version == LATEST:
        link = cache.staging / "link"
        link.symlink_to(path.name)
        link.replace(record_path(cache, plan.request.name))
    return Installation(cache, plan.name, record)
