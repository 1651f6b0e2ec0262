"""NVRTC from NVIDIA's wheels, from the machine's CUDA toolkit, or from a folder that the user names."""

import os
import sys
from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.model import Toolchain
from isatool.toolchain.own import files
from isatool.toolchain.versions import numbers

LIBRARY_VARIABLE = "ISATOOL_NVRTC"
INSTALL_ADVICE = "Install isatool with its extra: isatool[cuda]."
_LIBRARY = "libnvrtc.so*"
_BUILTINS = "libnvrtc-builtins.so"


def is_in(path: Path) -> bool:
    return _find(path) is not None


def from_path(path: Path) -> Toolchain:
    library = _find(path)
    if library is None:
        raise InputError(f"There is no libnvrtc.so at {path}. Give the library, or a CUDA toolkit's folder.")
    return _toolchain(str(path), library)


def from_system() -> Toolchain:
    library = find_on_system()
    if library is None:
        raise EnvironmentFailure(f"CUDA needs NVRTC, which this machine lacks. {INSTALL_ADVICE}")
    return _toolchain("system", library)


def find_on_system() -> Path | None:
    wheels = (folder for entry in sys.path for folder in sorted(Path(entry).glob("nvidia/cu[0-9]*"))[::-1])
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    return next(filter(None, map(_find, [*wheels, toolkit])), None) or files.find_on_host(_LIBRARY)


def version_of(library: Path) -> str:
    """The library's name has only the major version, but its built-ins are named for both."""
    found = (each.name.removeprefix(f"{_BUILTINS}.") for each in library.parent.glob(f"{_BUILTINS}.*"))
    return max(found, key=numbers, default="unknown")


def _find(path: Path) -> Path | None:
    if path.match(_LIBRARY) and files.is_x86_64_library(path):
        return path
    return files.find_under(path, _LIBRARY)


def _toolchain(name: str, library: Path) -> Toolchain:
    library = library.absolute()
    environment = files.environment_of([library]).with_variables(**{LIBRARY_VARIABLE: str(library)})
    return Toolchain(name, "nvrtc", version_of(library), environment, library, files.fingerprint([library]))
