"""From a toolchain's name, or the path of a build, to a compiler that can be loaded."""

import os
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import cast

from isatool.base.errors import InputError
from isatool.toolchain.catalogue import CATALOGUE, FAMILIES
from isatool.toolchain.components import NO_DRIVER_FILTERS, ensure, recorded
from isatool.toolchain.environment import Environment
from isatool.toolchain.installation import Installation
from isatool.toolchain.model import Family, Toolchain
from isatool.toolchain.request import LATEST, Request, parse_request
from isatool.toolchain.versions import series

SYSTEM = "system"


def resolve(name: str, family: Family) -> Toolchain:
    """Installs what is missing. `latest` stays the version that was installed under that name."""
    if _is_system(name):
        return cast(Toolchain, _own(family).from_system())
    if path := _as_path(name):
        return cast(Toolchain, _own(family).from_path(path))
    request = _request(name, family)
    return _from_installation(request, ensure(request.name)[0], family)


def resolve_all(wanted: Sequence[tuple[str, Family]], also: Iterable[str] = ()) -> list[Toolchain]:
    """Installs all that is missing in one go, along with the components named in `also`."""
    # Damage is looked for where each is used.
    ensure(*(name for name in (*packaged(wanted), *also) if not recorded(name)))
    return [resolve(name, family) for name, family in wanted]


def packaged(wanted: Sequence[tuple[str, Family]]) -> list[str]:
    """Returns the components to install for these toolchains."""
    return [_request(*each).name for each in wanted if not (_is_system(each[0]) or _as_path(each[0]))]


def family_of(name: str) -> Family | None:
    """Returns None if the name fits several APIs, as `system` and some prefixes do."""
    if _is_system(name):
        return None
    if path := _as_path(name):
        found = [family for family in FAMILIES if _own(family).is_in(path)]
        if not found:
            raise InputError(
                f"There is no compiler at {name}. If it is a build folder, finish the build. isatool looks "
                "for libvulkan_intel.so, libvulkan_radeon.so, libigc.so, libocloc.so, "
                "libnvrtc.so and bin/clang."
            )
    else:
        found = [family for family in FAMILIES if parse_request(name).component.name == family]
    if not found:
        raise InputError(
            f"{name} is none of the compilers ({', '.join(FAMILIES)}). `isatool toolchain list` shows them."
        )
    return found[0] if len({FAMILIES[family].api for family in found}) == 1 else None


def compiles(name: str, family: Family) -> bool:
    """True if `resolve` takes the name for that family."""
    return family_of(name) in (None, family, FAMILIES[family].shipped_in)


def driver_environment(toolchain: Toolchain) -> Environment | None:
    """Returns the environment for running on a GPU, or None if the toolchain has no runtime."""
    has_driver = toolchain.family in ("mesa", "nvrtc") or "OCL_ICD_VENDORS" in dict(
        toolchain.environment.variables
    )
    return toolchain.environment if has_driver else None


def _own(family: Family) -> ModuleType:
    return import_module(f"{__package__}.own.{family}")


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
    if request.component.name == FAMILIES[family].shipped_in:
        return Request(CATALOGUE[family], request.version)
    if request.component.name != family:
        released = f"{family}-{LATEST}, another {family}- version, " * (family in CATALOGUE)
        raise InputError(
            f"{request.name} does not compile {FAMILIES[family].what}. Use {released}{SYSTEM} or a path."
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
