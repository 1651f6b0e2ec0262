"""The Vulkan layer that keeps a program's threads from mixing Mesa's dumps."""

import os
from pathlib import Path

from isatool.toolchain.environment import Environment


def serial_layer() -> Environment:
    """It joins the user's own layers. The loader ignores VK_ADD_LAYER_PATH where VK_LAYER_PATH is set."""
    search = "VK_LAYER_PATH" if os.environ.get("VK_LAYER_PATH") else "VK_ADD_LAYER_PATH"
    ours = {search: str(Path(__file__).parent), "VK_INSTANCE_LAYERS": "VK_LAYER_ISATOOL_serial"}
    joined = {name: ":".join(filter(None, [os.environ.get(name), value])) for name, value in ours.items()}
    return Environment().with_variables(**joined)
