"""Which toolchain compiles which source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import Api, api_of
from isatool.case.model import Case
from isatool.compilers.compiler import Compiler, compiler_for, default_target
from isatool.compilers.offline import offline_compiler
from isatool.compilers.targets import find_target
from isatool.languages.protocol import front_end_of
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


def serving(names: Sequence[str], api: Api, target: str) -> list[str]:
    """Those that compile the API's sources."""
    compiler = compiler_for(find_target(target).vendor, api)
    return [name for name in names if compiler and compiles(name, compiler.FAMILY)]


def only_serving(names: Sequence[str], api: Api, target: str, flag: str) -> str | None:
    found = serving(names, api, target)
    if len(found) > 1:
        raise InputError(f"{flag} takes one toolchain for each API, but {' and '.join(found)} are for one.")
    return found[0] if found else None


def offline_target(case: Case, named: str | None) -> str | None:
    """Returns None if only a present GPU can compile both sides."""
    return named or case.target or default_target(*(side.api for side in case.sides.values()))


def newest(api: Api, target: str) -> str:
    return find_target(target).newest_toolchain(offline_compiler(api, target).FAMILY)


def resolved(name: str, source: Path, target: str) -> Resolved:
    """Installs what is missing, so that no worker has to."""
    compiler = offline_compiler(api_of(source), target)
    return Resolved(compiler, resolve_all([(name, compiler.FAMILY)], also=front_end_of(source).components)[0])
