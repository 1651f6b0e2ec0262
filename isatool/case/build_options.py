"""Everything besides the source and the compiler that changes the ISA."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from isatool.base.errors import InputError
from isatool.case.value_types import Feature

T = TypeVar("T")

_ONE_SIDE = ("left:", "right:")
FLAGS = {
    "defines": "-D",
    "include_dirs": "-I",
    "entry": "--entry",
    "spec": "--spec",
    "simd": "--simd",
    "robust": "--robust",
    "cl_options": "--cl-options",
}
"""The command line's name for each field of `BuildOptions`."""


class BuildOptions(Struct, kw_only=True, frozen=True):
    defines: dict[str, str] = field(default_factory=dict)
    """A name that starts with `left:` or `right:` is for that side only."""
    include_dirs: tuple[Path, ...] = ()
    entry: str | None = None
    """The kernel or entry point, where the source has several."""
    spec: dict[str, str] = field(default_factory=dict)
    """Specialisation constants, by id or by name. Where one is given by both, the later wins."""
    simd: int | None = None
    """The required subgroup size."""
    robust: bool = False
    features: tuple[str, ...] = ()
    """Vulkan's `full-subgroups`, `varying-subgroups` and `robust2`. The last implies `robust`."""
    cl_options: str = ""

    if TYPE_CHECKING:
        # `__post_init__` turns what a caller gives into the fields' own types.
        def __init__(
            self,
            *,
            defines: Mapping[str, object] = ...,
            include_dirs: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = ...,
            entry: str | None = ...,
            spec: Mapping[Any, object] = ...,
            simd: int | None = ...,
            robust: bool = ...,
            features: Iterable[str] = ...,
            cl_options: str = ...,
        ) -> None: ...

    def __post_init__(self) -> None:
        given: Any = self.include_dirs
        try:
            paths = tuple(map(Path, [given] if isinstance(given, str | os.PathLike) else given or ()))
        except TypeError:
            raise InputError(f"include_dirs takes folders, and not {given!r}.") from None
        if self.simd is not None and not (isinstance(self.simd, Integral) and self.simd > 0):
            raise InputError(f"simd takes a whole number above 0, and not {self.simd!r}.")
        if not isinstance(self.cl_options, str):
            raise InputError(f"cl_options takes one string, and not {self.cl_options!r}.")
        known = get_args(Feature)
        if not isinstance(self.features, list | tuple | set) or any(x not in known for x in self.features):
            raise InputError(f"features takes a list of {', '.join(known)}, and not {self.features!r}.")
        force_setattr(self, "features", tuple(sorted(set(self.features))))
        force_setattr(self, "defines", _as_texts(self.defines, "defines"))
        force_setattr(self, "include_dirs", paths)
        force_setattr(self, "spec", _as_texts(self.spec, "spec"))
        force_setattr(self, "simd", self.simd and int(self.simd))
        force_setattr(self, "robust", bool(self.robust) or "robust2" in self.features)
        folders, rest = without_include_dirs(self.cl_options)
        if folders:
            found = tuple(Path(folder).absolute() for folder in folders)
            force_setattr(self, "include_dirs", self.include_dirs + found)
            force_setattr(self, "cl_options", rest)

    @property
    def flags(self) -> list[str]:
        """The command line's names of the options that are set."""
        return [flag for name, flag in FLAGS.items() if getattr(self, name)]

    def for_side(self, side: str) -> "BuildOptions":
        """A side's own define wins over one for both."""
        both = {name: value for name, value in self.defines.items() if not name.startswith(_ONE_SIDE)}
        prefix = f"{side}:"
        own = {name[len(prefix) :]: value for name, value in self.defines.items() if name.startswith(prefix)}
        return replace(self, defines=both | own)

    def overridden_by(self, other: "BuildOptions") -> "BuildOptions":
        return BuildOptions(
            defines=self.defines | other.defines,
            include_dirs=other.include_dirs + self.include_dirs,
            entry=other.entry or self.entry,
            spec=with_later(self.spec, other.spec),
            simd=other.simd or self.simd,
            robust=other.robust or self.robust,
            features=self.features + other.features,
            cl_options=f"{self.cl_options} {other.cl_options}".strip(),
        )


def with_later(spec: Mapping[str, T], overrides: Mapping[str, T]) -> dict[str, T]:
    """The overrides come last, so that they also win over a constant that is spelled the other way."""
    return {**{key: value for key, value in spec.items() if key not in overrides}, **overrides}


def as_text(value: object, key: str) -> str:
    """Spells a Python or numpy number as a compiler takes it. A bool is 1 or 0."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    item = value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value
    if isinstance(item, Integral):
        return str(int(item))
    if isinstance(item, Real) and math.isfinite(item):
        return str(value if isinstance(item, float) else float(item))
    raise InputError(f"{key} takes a string, a finite number or a bool, and not {repr(value)[:80]}.")


def _as_texts(table: object, key: str) -> dict[str, str]:
    if not isinstance(table, Mapping | None):
        raise InputError(f"{key} takes a dict of names and values, and not {repr(table)[:80]}.")
    return {as_text(name, key): as_text(value, f"{key}[{name!r}]") for name, value in (table or {}).items()}


def checked_options(options: BuildOptions | None) -> BuildOptions:
    if not isinstance(options, BuildOptions | None):
        raise InputError(f"options takes an isatool.BuildOptions, and not a {type(options).__name__}.")
    return options or BuildOptions()


def without_include_dirs(cl_options: str) -> tuple[list[str], str]:
    """Splits off the `-I` folders, which are then saved with a case like any include folder."""
    if "-I" not in cl_options:
        return [], cl_options
    words, folders, rest = iter(cl_words(cl_options)), [], []
    for word in words:
        if word.startswith("-I"):
            folders.append(word[2:] or next(words, "."))
        else:
            rest.append(word)
    return folders, shlex.join(rest) if folders else cl_options


def cl_words(cl_options: str) -> list[str]:
    try:
        return shlex.split(cl_options)
    except ValueError as error:
        raise InputError(f"Cannot read the OpenCL options {cl_options!r}: {error}.") from None


class SeveralKernels(InputError):
    """A source has several kernels, and none was named."""

    names: list[str]


def choose_entry(names: Sequence[str], options: BuildOptions, source: str) -> str:
    """Returns the kernel that `--entry` names, or the source's only one.

    Compilers often rename a shader's only entry point to `main`, so that name stands for it too.
    """
    if not names:
        raise InputError(f"{source} has no kernel. If an #if leaves it out, set that with -D or --target.")
    if options.entry in names:
        return str(options.entry)
    if options.entry in (None, "main") and len(names) == 1:
        return names[0]
    choice = f"Choose with --entry: {', '.join(names)}."
    if options.entry:
        raise InputError(f"{source} has no kernel {options.entry!r}. {choice}")
    error = SeveralKernels(f"{source} has several kernels. {choice}")
    error.names = list(names)
    raise error
