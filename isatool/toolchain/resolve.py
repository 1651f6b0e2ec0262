"""From a toolchain's name, or the path of a build, to a compiler that can be loaded."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from isatool.results.errors import InputError
from isatool.toolchain import own_clang, own_igc, own_mesa, own_radv
from isatool.toolchain.catalogue import CATALOGUE
from isatool.toolchain.components import NO_DRIVER_FILTERS, ensure
from isatool.toolchain.environment import Environment
from isatool.toolchain.installation import Installation
from isatool.toolchain.model import APIS, Family, Toolchain
from isatool.toolchain.request import LATEST, Request, parse_request
from isatool.toolchain.versions import series

__all__ = [
    "SYSTEM",
    "Family",
    "Toolchain",
    "compiles",
    "driver_environment",
    "family_of",
    "packaged",
    "resolve",
    "resolve_all",
]

SYSTEM = "system"
_OWN_BUILDS = {"mesa": own_mesa, "igc": own_igc, "radv": own_radv, "clang": own_clang}
_COMPILES = {
    "mesa": "Vulkan shaders for Intel",
    "igc": "OpenCL kernels for Intel",
    "radv": "Vulkan shaders for AMD",
    "clang": "OpenCL kernels for AMD",
}


def resolve(name: str, family: Family) -> Toolchain:
    """Installs what is missing. `latest` stays the version that was installed under that name."""
    if _is_system(name):
        toolchain: Toolchain = _OWN_BUILDS[family].from_system()
    elif path := _as_path(name):
        toolchain = _OWN_BUILDS[family].from_path(path)
    else:
        request = _request(name, family)
        toolchain = _from_installation(request, ensure(request.name)[0], family)
    return toolchain


def resolve_all(wanted: Sequence[tuple[str, Family]], also: Iterable[str] = ()) -> list[Toolchain]:
    """Installs all that is missing in one go, along with the components named in `also`."""
    ensure(*packaged(wanted), *also)
    return [resolve(name, family) for name, family in wanted]


def packaged(wanted: Sequence[tuple[str, Family]]) -> list[str]:
    """The components to install for these toolchains."""
    return [_request(*each).name for each in wanted if not (_is_system(each[0]) or _as_path(each[0]))]


def family_of(name: str) -> Family | None:
    """None where the name serves both: `system`, or a prefix that holds both compilers."""
    if _is_system(name):
        return None
    if path := _as_path(name):
        found = [family for family in APIS if _OWN_BUILDS[family].is_in(path)]
    else:
        found = [family for family in APIS if parse_request(name).component.name == family]
    if not found:
        raise InputError(
            f"{name} is neither Mesa nor IGC nor clang. `isatool toolchain list` shows the toolchains."
        )
    return found[0] if len({APIS[family] for family in found}) == 1 else None


def compiles(name: str, family: Family) -> bool:
    """Whether `resolve` takes the name for that family. One Mesa has both Vulkan drivers."""
    return family_of(name) in (None, family, "mesa" if family == "radv" else family)


def driver_environment(toolchain: Toolchain) -> Environment | None:
    """For running kernels on a present GPU. None for an ocloc with no OpenCL runtime beside it."""
    has_driver = toolchain.family == "mesa" or "OCL_ICD_VENDORS" in dict(toolchain.environment.variables)
    return toolchain.environment if has_driver else None


def _is_system(name: str) -> bool:
    return name.strip().lower() == SYSTEM


def _as_path(name: str) -> Path | None:
    """A name wins over a folder of the same name, such as an unpacked `mesa-25.0.7`."""
    if "/" in name or name.startswith("~"):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path raises for an unknown user)
        if not os.path.exists(path):  # noqa: PTH110 (Path raises for a name that is too long)
            raise InputError(f"The toolchain {name} does not exist.")
        return path.resolve()
    try:
        parse_request(name)
    except InputError:
        if os.path.lexists(name):
            return Path(name).resolve()
        raise
    return None


def _request(name: str, family: Family) -> Request:
    request = parse_request(name)
    if (request.component.name, family) == ("mesa", "radv"):
        return Request(CATALOGUE[family], request.version)
    if request.component.name != family:
        raise InputError(
            f"{request.name} does not compile {_COMPILES[family]}. "
            f"Use {family}-{LATEST}, another {family}- version, {SYSTEM} or a path."
        )
    return request


def _from_installation(request: Request, installation: Installation, family: Family) -> Toolchain:
    record = installation.record
    return Toolchain(
        name=f"{family}-{series(record.version)}" if request.version == LATEST else request.name,
        family=family,
        version=record.version,
        environment=installation.environment() + NO_DRIVER_FILTERS,
        library=installation.main_file,
        fingerprint=record.prefix,
    )
