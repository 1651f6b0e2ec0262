"""The machine's Vulkan drivers, found by their manifests as the loader finds them."""

import json
import os
from pathlib import Path

import platformdirs

_MOST_MANIFEST_BYTES = 1 << 20


def system_manifests() -> list[Path]:
    """In the order of the Vulkan loader's "Driver Discovery on Linux"."""
    chosen = os.environ.get("VK_DRIVER_FILES") or os.environ.get("VK_ICD_FILENAMES")
    places = _paths(chosen) if chosen else _paths(os.environ.get("VK_ADD_DRIVER_FILES", "")) + _standard()
    files = (
        file for each in places for file in (sorted(each.glob("*.json")) if _is_folder(each) else [each])
    )
    return [file for file in files if os.access(file, os.R_OK)]


def library_named_in(manifest: Path) -> Path | None:
    """Absolute, or a bare name for the dynamic linker to find. None if the file is not a manifest."""
    try:
        with manifest.open("rb") as file:
            name = json.loads(file.read(_MOST_MANIFEST_BYTES))["ICD"]["library_path"]
        return manifest.parent / name if "/" in name else Path(name)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _standard() -> list[Path]:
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
