"""IGC and ocloc from the machine's packages, or from the user's build of either or both."""

import shutil
import subprocess
from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain import host
from isatool.toolchain.components import NO_DRIVER_FILTERS, ensure
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Toolchain
from isatool.toolchain.own import files
from isatool.toolchain.versions import upstream

_OCLOC, _IGC = "libocloc.so*", "libigc.so.[0-9]"
# The front end and its clang decide the code too. They lie beside libigc.
_COMPANIONS = ("libigdfcl.so.[0-9]", "libopencl-clang*.so*", "libiga64.so.[0-9]")
_BUILD_FOLDERS = ("bin", "IGC/Release", "IGC/ReleaseInternal", "IGC/RelWithDebInfo", "IGC/Debug")
# IGC 1.0 gives its files this version when it is built without its patch number, as Debian does.
_PLACEHOLDER_VERSION = "1.0.1"


def is_in(path: Path) -> bool:
    return any(_find(path))


def from_path(path: Path) -> Toolchain:
    ocloc, igc = _find(path)
    if not (ocloc or igc):
        raise InputError(
            f"There is no x86-64 libigc.so or libocloc.so at {path}. Give the build folder or install prefix "
            "of IGC or compute-runtime, or one of those libraries."
        )
    igc = igc or files.find_on_host(_IGC)
    if igc is None:
        raise InputError(f"{path} has ocloc but not IGC, and neither has this machine. Install both there.")
    if ocloc:
        return _toolchain(str(path), ocloc, igc, Environment())
    # IGC builds without ocloc. A packaged one drives it, and loads it by its major version.
    (packaged,) = ensure("igc-1.0" if igc.name == "libigc.so.1" else "igc-latest")
    if not (packaged.main_file.parent / igc.name).exists():
        raise InputError(f"No packaged ocloc loads {igc.name}. Install compute-runtime's in {path} too.")
    return _toolchain(str(path), packaged.main_file, igc, packaged.environment())


def from_system() -> Toolchain:
    found = find_on_system()
    if found is None:
        raise EnvironmentFailure(
            "This machine does not have both IGC and ocloc. Use igc-latest, or install your distribution's "
            "intel-ocloc or intel-compute-runtime."
        )
    return _toolchain("system", *found, Environment())


def find_on_system() -> tuple[Path, Path] | None:
    """The libraries of ocloc and IGC."""
    ocloc = files.find_on_host(_OCLOC)
    igc = ocloc and _loaded_by(ocloc)
    return (ocloc, igc) if ocloc and igc else None


def version_of(igc: Path) -> str:
    version = upstream(igc.resolve().name.partition(".so.")[2])
    if version.count(".") >= 2 and version != _PLACEHOLDER_VERSION:
        return version
    if igc.parent.resolve() == host.library_dir() and shutil.which("dpkg-query"):
        query = ["dpkg-query", "--show", "--showformat=${Version}", "libigc1:amd64"]
        if version := subprocess.run(query, capture_output=True, text=True).stdout:
            return upstream(version)
    return f"build {files.fingerprint([igc])}"


def _loaded_by(ocloc: Path) -> Path | None:
    """A machine can have two major versions of IGC. Ocloc holds the soname of the one that it opens."""
    contents = ocloc.read_bytes()
    sonames = [name for major in range(1, 10) if (name := f"libigc.so.{major}").encode() in contents]
    return files.find_on_host(sonames[-1] if sonames else _IGC)


def _find(path: Path) -> tuple[Path | None, Path | None]:
    if not path.is_dir():
        if not path.name.startswith(("ocloc", "libocloc", "libigc")):
            return None, None
        installed_program = path.parent.name == "bin" and not any(path.parent.glob(_OCLOC))
        path = path.parent.parent if installed_program else path.parent
    return files.find_under(path, _OCLOC, _BUILD_FOLDERS), files.find_under(path, _IGC, _BUILD_FOLDERS)


def _toolchain(name: str, ocloc: Path, igc: Path, packaged: Environment) -> Toolchain:
    companions = [
        each for pattern in _COMPANIONS for each in sorted(igc.parent.glob(pattern)) if each.exists()
    ]
    libraries = [igc, *companions, ocloc]
    environment = files.environment_of(libraries) + packaged + NO_DRIVER_FILTERS
    if runtime := files.find_under(ocloc.parent, "libigdrcl.so", ("intel-opencl",)):
        environment = environment.with_variables(OCL_ICD_VENDORS=str(runtime))
    return Toolchain(
        name=name,
        family="igc",
        version=version_of(igc),
        environment=environment,
        library=ocloc,
        fingerprint=files.fingerprint(libraries),
    )
