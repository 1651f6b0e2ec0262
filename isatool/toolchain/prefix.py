"""Joining a component's unpacked packages into a prefix that works from any folder."""

import json
import os
import re
from pathlib import Path

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.catalogue import LIBRARIES
from isatool.toolchain.environment import C_LIBRARY, LOADER
from isatool.toolchain.installation import Record, SupportPackage
from isatool.toolchain.plan import Plan
from isatool.toolchain.store import is_intact, seal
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


def assemble(cache: ToolchainCache, plan: Plan) -> Record:
    """Builds the prefix from packages that are in the cache."""
    component, prefix = plan.request.component, cache.prefixes / plan.prefix_name
    support = [
        SupportPackage(f"{package.folder_name}/{folder}", sonames, package.needs_glibc)
        for package in plan.support
        for folder in _LIBRARY_DIRS
        if (sonames := _sonames(cache.packages / package.folder_name / folder))
    ]
    if not is_intact(prefix, thorough=True):
        # This is as deep in the cache as the prefix, so that relative links hold in both places.
        staged = cache.staging / plan.prefix_name
        for package in plan.own:
            _link_tree(cache.packages / package.folder_name, staged)
        _make_manifests_relocatable(staged)
        if component.needs_linker:
            _add_linker(staged, [cache.packages / package.library_dir for package in support])
        seal(staged)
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
