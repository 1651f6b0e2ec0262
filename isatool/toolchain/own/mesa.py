"""ANV from the machine's packages, or from the user's build."""

import hashlib
import json
import mmap
import re
from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.components import NO_DRIVER_FILTERS, vulkan_loader
from isatool.toolchain.host import library_named_in, system_manifests
from isatool.toolchain.model import Family, Toolchain
from isatool.toolchain.own import files

_ANV = "libvulkan_intel.so"
_BUILD_FOLDERS = ("src/intel/vulkan",)
# ANV writes this into error states (22.3 to 26.2 at least). It is the one place where the version stays a
# whole string: the compiler turns "Mesa <version>" into immediate stores.
# RADV keeps that string as a format.
_VERSION = re.compile(rb"(?:%s |\0Mesa )([0-9]+\.[0-9]+\.[0-9]+[!-~]*?)(?: build |%s\0)")


def is_in(path: Path) -> bool:
    return _find(path) is not None


def from_path(path: Path) -> Toolchain:
    library = _find(path)
    if library is None:
        raise InputError(
            f"There is no x86-64 {_ANV} at {path}. Give a Mesa build folder or install prefix "
            "(built with -Dvulkan-drivers=intel), its ICD manifest, or the library."
        )
    return toolchain_of(str(path), library, "mesa")


def from_system() -> Toolchain:
    found = find_on_system()
    if found is None:
        raise EnvironmentFailure(
            "This machine has no Mesa ANV driver. Use mesa-latest, or install your distribution's "
            "mesa-vulkan-drivers or vulkan-intel."
        )
    return toolchain_of("system", found[0], "mesa", found[1])


def find_on_system() -> tuple[Path, Path] | None:
    """The library and its manifest."""
    named = ((library_named_in(manifest), manifest) for manifest in system_manifests())
    for name, manifest in named:
        if name and name.name == _ANV:
            library = name if name.is_absolute() else files.find_on_host(_ANV)
            if library and files.is_x86_64_library(library):
                return library, manifest
    return None


def version_of(library: Path) -> str:
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
        match = _VERSION.search(contents)
        return match[1].decode() if match else f"build {files.fingerprint([library])}"


def _find(path: Path) -> Path | None:
    """A build's own manifests are passed over: one of them names the library as last installed."""
    if path.is_dir():
        return files.find_under(path, _ANV, _BUILD_FOLDERS)
    library = library_named_in(path) if path.suffix == ".json" else path
    if library and not library.is_absolute():
        # A bare name. The manifest is PREFIX/share/vulkan/icd.d/NAME.json.
        prefix = (path.parent / "../../..").resolve()
        library = files.find_under(prefix, library.name) or files.find_on_host(library.name)
    is_anv = library and "vulkan_intel" in library.name and "hasvk" not in library.name
    return library if library and is_anv and files.is_x86_64_library(library) else None


def _write_manifest(library: Path) -> Path:
    driver = {"library_path": str(library), "api_version": "1.3.0"}
    text = json.dumps({"file_format_version": "1.0.0", "ICD": driver}, ensure_ascii=False)
    contents = text.encode(errors="surrogateescape")
    cache = ToolchainCache.locate()
    path = cache.manifests / f"{hashlib.sha256(contents).hexdigest()[:16]}.json"
    if not path.is_file() or path.read_bytes() != contents:
        with cache.locked():
            cache.write(path, contents)
    return path


def toolchain_of(name: str, library: Path, family: Family, manifest: Path | None = None) -> Toolchain:
    """This serves both ANV and RADV."""
    manifest = manifest or _write_manifest(library)
    environment = files.environment_of([library]) + vulkan_loader() + NO_DRIVER_FILTERS
    return Toolchain(
        name=name,
        family=family,
        version=version_of(library),
        environment=environment.with_variables(VK_DRIVER_FILES=str(manifest)),
        library=library,
        fingerprint=files.fingerprint([library]),
    )
