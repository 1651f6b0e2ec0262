"""clang from the machine's PATH, or from the user's build. It finds ROCm's device libraries by itself."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Toolchain
from isatool.toolchain.own import files


def is_in(path: Path) -> bool:
    return _find(path) is not None


def from_path(path: Path) -> Toolchain:
    program = _find(path)
    if program is None:
        raise InputError(f"There is no clang at {path}. Give the program, or a folder that has bin/clang.")
    return _toolchain(str(path), program)


def from_system() -> Toolchain:
    program = shutil.which("clang")
    if program is None:
        raise EnvironmentFailure("This machine has no clang on its PATH. Use clang-latest.")
    return _toolchain("system", Path(program))


def _find(path: Path) -> Path | None:
    candidates = (path, path / "bin/clang", path / "llvm/bin/clang")
    return next((each for each in candidates if each.name.startswith("clang") and shutil.which(each)), None)


def _toolchain(name: str, program: Path) -> Toolchain:
    program = program.resolve()
    try:
        said = subprocess.run(
            [program, "--version"], capture_output=True, errors="replace", timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EnvironmentFailure(f"{program} does not run: {error}") from None
    version = re.search(r"clang version (\S+)", said)
    if version is None:
        raise EnvironmentFailure(f"`{program} --version` does not give a version of clang.")
    # In a build with shared libraries, the program itself hardly ever changes.
    libraries = [
        each for start in ("LLVM", "clang") for each in program.parent.glob(f"../lib/lib{start}*.so*")
    ]
    if folder := os.environ.get("HIP_DEVICE_LIB_PATH"):
        libraries += Path(folder).glob("*.bc")
    parts = [program, *sorted(filter(Path.is_file, libraries))]
    return Toolchain(name, "clang", version[1], Environment(), program, files.fingerprint(parts))
