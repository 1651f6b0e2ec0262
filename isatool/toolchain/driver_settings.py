"""The variables and files through which a user changes a compiler's output, with no option of isatool's."""

import os
from contextlib import suppress

_PREFIXES = (
    "ACO_", "AMD_", "ANV_", "BRW_", "CCC_", "DRIRC_", "IGC_", "INTEL_", "JAY_", "LD_", "MESA_", "NEO", "NIR_",
    "OCLOC_", "POCL_", "RADV_", "RUSTICL_", "VISA_", "VK_",
)  # fmt: skip
DRICONF = (
    "anv_", "radv_", "intel_", "vk_", "force_vk_", "limit_trig_input_range", "no_16bit", "fake_sparse",
    "fp64_workaround_enabled", "lower_depth_range_rate", "shader_spilling_rate", "compression_control",
)  # fmt: skip
"""The prefixes of the driconf options of Mesa's Vulkan drivers. A variable of an option's name sets it."""
_REPLACING = ("_READ_PATH", "ShaderOverride", "_CONFIG_FILE")
_SETTINGS_FILES = ("/etc/drirc", "~/.drirc", "/tmp/IntelIGC/Options.txt")
_DRIRC_FOLDER = "/usr/share/drirc.d"

DriverSettings = tuple[list[tuple[str, str]], list[tuple[str, int, int]]]


def driver_settings() -> DriverSettings:
    """The variables with their values, and the files with their sizes and times."""
    # Mesa's driconf options and Intel's debug keys share no prefix, but each has a lower-case letter.
    names = (name for name in os.environ if name.startswith(_PREFIXES) or name != name.upper())
    files = [*map(os.path.expanduser, _SETTINGS_FILES)]
    for folder in (_DRIRC_FOLDER, os.environ.get("DRIRC_CONFIGDIR")):
        with suppress(OSError):
            files += sorted(entry.path for entry in os.scandir(folder)) if folder else []
    stamps = []
    for file in files:
        with suppress(OSError):
            status = os.stat(file)  # noqa: PTH116 (this runs for every key)
            stamps.append((file, status.st_size, status.st_ctime_ns))
    return [(name, os.environ[name]) for name in sorted(names)], stamps


def replaces_shaders(found: DriverSettings) -> bool:
    """True if a compiler is told to read replacement shaders from files, which no cache key covers."""
    return any(name.startswith(_PREFIXES) and mark in name for name, _ in found[0] for mark in _REPLACING)
