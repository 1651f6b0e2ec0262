"""Everything besides the source and the compiler that changes the ISA."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import force_setattr

from isatool.results.errors import InputError
from isatool.results.listing import Api

_API_OF_SUFFIX: dict[str, Api] = {".cl": "opencl", ".comp": "vulkan", ".glsl": "vulkan", ".spv": "vulkan"}


class BuildOptions(Struct, kw_only=True, frozen=True):
    defines: dict[str, str] = field(default_factory=dict)
    include_dirs: tuple[Path, ...] = ()
    entry: str | None = None
    """The kernel or entry point, where the source has several."""
    spec: dict[str, str] = field(default_factory=dict)
    """Specialisation constants, by id or by name."""
    simd: int | None = None
    """The required subgroup size."""
    robust: bool = False
    cl_options: str = ""

    def __post_init__(self) -> None:
        folders, rest = without_include_dirs(self.cl_options)
        if folders:
            found = tuple(Path(folder).absolute() for folder in folders)
            force_setattr(self, "include_dirs", self.include_dirs + found)
            force_setattr(self, "cl_options", rest)

    def overridden_by(self, other: "BuildOptions") -> "BuildOptions":
        return BuildOptions(
            defines=self.defines | other.defines,
            include_dirs=other.include_dirs + self.include_dirs,
            entry=other.entry or self.entry,
            spec=self.spec | other.spec,
            simd=other.simd or self.simd,
            robust=other.robust or self.robust,
            cl_options=f"{self.cl_options} {other.cl_options}".strip(),
        )


def without_include_dirs(cl_options: str) -> tuple[list[str], str]:
    """The folders after `-I`, and the rest. As include folders, they are saved with a case."""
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


def api_of(source: Path) -> Api:
    try:
        return _API_OF_SUFFIX[source.suffix.lower()]
    except KeyError:
        suffixes = ", ".join(_API_OF_SUFFIX)
        raise InputError(f"{source}: cannot tell the language. Sources end in {suffixes}.") from None


class SeveralKernels(InputError):
    """A source has several kernels, and none was named."""

    names: list[str]


def choose_entry(names: Sequence[str], options: BuildOptions, source: str) -> str:
    """The kernel that `--entry` names, or the source's only one."""
    if not names:
        raise InputError(f"{source} has no kernel. If an #if leaves it out, set that with -D or --target.")
    if options.entry in names or (options.entry is None and len(names) == 1):
        return options.entry or names[0]
    choice = f"Choose with --entry: {', '.join(names)}."
    if options.entry:
        raise InputError(f"{source} has no kernel {options.entry!r}. {choice}")
    error = SeveralKernels(f"{source} has several kernels. {choice}")
    error.names = list(names)
    raise error


def is_source(path: Path) -> bool:
    return path.suffix.lower() in _API_OF_SUFFIX
