"""Which toolchain compiles which source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import Api, api_title
from isatool.compilers.compiler import Compiler, compiler_for
from isatool.compilers.offline import front_ends
from isatool.compilers.targets import find_target
from isatool.toolchain.model import Toolchain
from isatool.toolchain.resolve import compiles, resolve_all


@dataclass(frozen=True)
class Resolved:
    compiler: Compiler
    toolchain: Toolchain


def names_in(given: str | Path | Sequence[str | Path] | None) -> list[str]:
    """Each text may be a list with commas."""
    texts = [given] if isinstance(given, str | Path) else given or []
    return list(
        dict.fromkeys(name.strip() for text in texts for name in str(text).split(",") if name.strip())
    )


def compiler_of(api: Api, target: str) -> Compiler:
    compiler = compiler_for(find_target(target).vendor, api)
    if compiler is None:
        raise InputError(f"There is no offline {api_title(api)} compiler for {target}.")
    return compiler


def serving(names: Sequence[str], api: Api, target: str) -> list[str]:
    """Those that compile the API's sources."""
    family = compiler_of(api, target).FAMILY
    return [name for name in names if compiles(name, family)]


def only_serving(names: Sequence[str], api: Api, target: str, flag: str) -> str | None:
    found = serving(names, api, target)
    if len(found) > 1:
        raise InputError(f"{flag} takes one toolchain for each API, but {' and '.join(found)} are for one.")
    return found[0] if found else None


def newest(api: Api, target: str) -> str:
    return find_target(target).newest_toolchain(compiler_of(api, target).FAMILY)


def resolved(name: str, api: Api, target: str) -> Resolved:
    """Installs what is missing, so that no worker has to."""
    compiler = compiler_of(api, target)
    return Resolved(compiler, resolve_all([(name, compiler.FAMILY)], also=front_ends(api))[0])
