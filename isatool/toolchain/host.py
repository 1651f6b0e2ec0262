"""This machine's libraries, GPUs and Vulkan drivers. No answer is saved, since a cache may be moved."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.environment import C_LIBRARY
from isatool.toolchain.versions import Version, numbers

SYSFS, DEVICE_FILES = Path("/sys/class/drm"), Path("/dev/dri")

_MOST_MANIFEST_BYTES = 1 << 20


@cache
def glibc() -> Version:
    machine = os.uname().machine
    try:
        version = os.confstr("CS_GNU_LIBC_VERSION")
    except (OSError, ValueError):
        version = None
    if machine != "x86_64" or not version:
        raise EnvironmentFailure(
            f"Downloaded compilers and drivers need x86-64 Linux with glibc, and this is {machine} with "
            f"{version or 'another C library'}. Run isatool in a container that has them."
        )
    return numbers(version)[:2]


@cache
def library_dir() -> Path:
    """Where the distribution keeps its libraries: beside the C library that this process runs on."""
    mapped = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_bytes().splitlines())
    paths = (Path(os.fsdecode(entry).removesuffix(" (deleted)")) for entry in mapped)
    glibcs = (path for path in paths if path.name == C_LIBRARY or path.match("libc-2.*.so"))
    return next((path.parent for path in glibcs), Path("/usr/lib"))


@cache
def library_version(soname: str) -> Version:
    """The version in the name of the file that a soname links to. It is empty if the host has none."""
    path = library_dir() / soname
    return numbers(path.resolve().name) if path.exists() else ()


@dataclass(frozen=True)
class RenderNode:
    path: Path
    vendor_id: int

    @property
    def can_be_opened(self) -> bool:
        return os.access(self.path, os.R_OK | os.W_OK)


def render_nodes() -> list[RenderNode]:
    """The kernel's PCI GPUs, with or without a driver. A container also sees those not passed in."""
    vendors = sorted(SYSFS.glob("renderD*/device/vendor"))
    return [RenderNode(DEVICE_FILES / file.parents[1].name, int(file.read_text(), 16)) for file in vendors]


def system_manifests() -> list[Path]:
    """The Vulkan drivers' manifests, in the order of the loader's "Driver Discovery on Linux"."""
    chosen = os.environ.get("VK_DRIVER_FILES") or os.environ.get("VK_ICD_FILENAMES")
    places = (
        _paths(chosen)
        if chosen
        else _paths(os.environ.get("VK_ADD_DRIVER_FILES", "")) + _standard_manifest_folders()
    )
    files = (
        file for each in places for file in (sorted(each.glob("*.json")) if _is_folder(each) else [each])
    )
    return [file for file in files if os.access(file, os.R_OK)]


def library_named_in(manifest: Path) -> Path | None:
    """The driver's absolute path, or a bare name for the dynamic linker. None if this is no manifest."""
    try:
        with manifest.open("rb") as file:
            name = json.loads(file.read(_MOST_MANIFEST_BYTES))["ICD"]["library_path"]
        return manifest.parent / name if "/" in name else Path(name)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _standard_manifest_folders() -> list[Path]:
    roots = [
        platformdirs.user_config_path(),
        *_paths(platformdirs.site_config_dir(multipath=True)),
        Path("/etc"),
        platformdirs.user_data_path(),
        *_paths(platformdirs.site_data_dir(multipath=True)),
    ]
    return [root / "vulkan/icd.d" for root in roots]


def _is_folder(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_dir()


def _paths(setting: str) -> list[Path]:
    return [Path(entry).absolute() for entry in setting.split(":") if entry]
