"""Builds the stand-in device and the recording layers with Zig, so that no system compiler is needed."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED_FOLDERS = ("cases", "cl_kernels", "cuda_kernels", "shaders")


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for source in (root / "isatool").rglob("*.c"):
            library = source.with_suffix(".so")
            flags = ["-target", "x86_64-linux-gnu.2.17", "-shared", "-fPIC", "-O2", "-s", "-Wall", "-Werror"]
            # A loader may unload a layer while a driver still has its callbacks.
            flags += ["-Wl,-z,nodelete"]
            subprocess.run([sys.executable, "-m", "ziglang", "cc", *flags, "-o", library, source], check=True)
            build_data["artifacts"].append(str(library.relative_to(root)))
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-manylinux_2_17_x86_64"
        # A checkout reaches these folders through the links in isatool/bundled.
        if version != "editable":
            for folder in BUNDLED_FOLDERS:
                build_data["force_include"][folder] = f"isatool/bundled/{folder}"
