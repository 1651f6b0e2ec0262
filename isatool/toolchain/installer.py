"""Installs components: fetches their packages, and links them into a prefix that works from any folder.

However an install ends, the cache holds no partial package or prefix.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from rich.filesize import decimal

from isatool.base.errors import EnvironmentFailure
from isatool.base.progress import progress
from isatool.toolchain import host, store
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.catalogue import LIBRARIES
from isatool.toolchain.debian.archive import Archive, NoMirror, SuiteNotMirrored
from isatool.toolchain.debian.download import BadDownload
from isatool.toolchain.debian.index import Package
from isatool.toolchain.debian.mirrors import Mirrors, configured_mirrors
from isatool.toolchain.debian.unpack import unpack
from isatool.toolchain.environment import C_LIBRARY, LOADER
from isatool.toolchain.installation import (
    Installation,
    Record,
    SupportPackage,
    find_installation,
    installations,
    record_path,
)
from isatool.toolchain.plan import Plan, links_a_skipped_library, make_plan
from isatool.toolchain.request import LATEST, Request
from isatool.toolchain.versions import numbers

# Before Debian 13, some packages keep their libraries outside /usr.
_LIBRARY_DIRS = (LIBRARIES, "lib/x86_64-linux-gnu")
_SONAME = re.compile(r"lib.+\.so\.[0-9]+|libbfd.*\.so|libopcodes.*\.so|libboost.*\.so\.[0-9.]+")

_LINKER_SCRIPT = """#!/bin/sh
here=${{0%/*}}
exec "$here/{loader}" --library-path "{path}" "$here/../usr/bin/x86_64-linux-gnu-ld.bfd" -L "$here" "$@"
"""
# What clang asks the linker for. The shared libgcc has the helpers of the static one.
_LINKED = {
    "libc.so": C_LIBRARY,
    "libm.so": "libm.so.6",
    "libgcc.so": "libgcc_s.so.1",
    "libgcc_s.so": "libgcc_s.so.1",
}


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


def assemble(cache: ToolchainCache, plan: Plan) -> Record:
    """Builds the prefix from packages that are in the cache."""
    component, prefix = plan.request.component, cache.prefixes / plan.prefix_name
    support = [
        SupportPackage(f"{package.folder_name}/{folder}", sonames, package.needs_glibc)
        for package in plan.support
        for folder in _LIBRARY_DIRS
        if (sonames := _sonames(cache.packages / package.folder_name / folder))
    ]
    if not store.is_intact(prefix, thorough=True):
        # This is as deep in the cache as the prefix, so that relative links hold in both places.
        staged = cache.staging / plan.prefix_name
        for package in plan.own:
            _link_tree(cache.packages / package.folder_name, staged)
        _make_manifests_relocatable(staged)
        if component.needs_linker:
            _add_linker(staged, [cache.packages / package.library_dir for package in support])
        store.seal(staged)
        cache.publish(staged, prefix)
    return Record(
        component=component.name,
        version=plan.version,
        suite=plan.suite,
        prefix=plan.prefix_name,
        packages=[package.folder_name for package in plan.packages],
        main_file=_find(prefix, component.main_file, plan),
        library_dirs=[folder for folder in _LIBRARY_DIRS if (prefix / folder).is_dir()],
        variables={name: _find(prefix, pattern, plan) for name, pattern in component.variables.items()},
        support=support,
        needs_glibc=max(package.needs_glibc for package in plan.own),
        suite_glibc=plan.suite_glibc,
    )


def _sonames(folder: Path) -> dict[str, tuple[int, ...]]:
    libraries = sorted(path for path in folder.glob("lib*") if _SONAME.fullmatch(path.name))
    return {path.name: numbers(path.resolve().name) for path in libraries}


def _link_tree(package: Path, prefix: Path) -> None:
    for path in package.glob("[!.]*/**/*"):
        link = prefix / path.relative_to(package)
        if (path.is_symlink() or path.is_file()) and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            # A package's own links may lead into another package, so they are copied and not followed.
            link.symlink_to(path.readlink() if path.is_symlink() else os.path.relpath(path, link.parent))


def _make_manifests_relocatable(prefix: Path) -> None:
    """Debian's manifests name the host's library, or give a bare name that any other Mesa would match."""
    for path in prefix.glob("usr/share/vulkan/icd.d/*.json"):
        manifest = json.loads(path.read_bytes())
        library = prefix / LIBRARIES / Path(manifest["ICD"]["library_path"]).name
        manifest["ICD"]["library_path"] = os.path.relpath(library, path.parent)
        path.unlink()
        path.write_text(json.dumps(manifest))


def _add_linker(prefix: Path, support_dirs: list[Path]) -> None:
    """PoCL links each kernel by starting `ld`, which a machine with no compiler lacks."""
    linker = prefix / "linker"
    linker.mkdir()

    def relative(name: str) -> str:
        return next(os.path.relpath(each / name, linker) for each in support_dirs if (each / name).exists())

    for name, library in _LINKED.items():
        (linker / name).symlink_to(relative(library))
    folders = (os.path.relpath(folder, linker) for folder in [prefix / LIBRARIES, *support_dirs])
    path = ":".join(f"$here/{folder}" for folder in folders)
    (linker / "ld").write_text(_LINKER_SCRIPT.format(loader=relative(LOADER), path=path))
    (linker / "ld").chmod(0o755)


def _find(prefix: Path, pattern: str, plan: Plan) -> str:
    found = min(prefix.glob(pattern), default=None)
    if found is None:
        raise EnvironmentFailure(
            f"Debian's packages of {plan.name} no longer hold {pattern}. Use another version."
        )
    return str(found.relative_to(prefix))
