"""The GPUs that the kernel shows, whether or not a driver for OpenCL or Vulkan is there."""

import os
from dataclasses import dataclass
from pathlib import Path

SYSFS, DEVICE_FILES = Path("/sys/class/drm"), Path("/dev/dri")


@dataclass(frozen=True)
class RenderNode:
    path: Path
    vendor_id: int

    @property
    def can_be_opened(self) -> bool:
        return os.access(self.path, os.R_OK | os.W_OK)


def render_nodes() -> list[RenderNode]:
    """Of PCI devices. In a container, /sys also shows those that were not passed in."""
    vendors = sorted(SYSFS.glob("renderD*/device/vendor"))
    return [RenderNode(DEVICE_FILES / file.parents[1].name, int(file.read_text(), 16)) for file in vendors]
