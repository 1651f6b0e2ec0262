"""The languages and the APIs. Each has one line here and one folder, which is imported on first use."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from isatool.base.errors import InputError

Api = str
"""A key of `APIS`."""


class ApiEntry(NamedTuple):
    title: str
    package: str
    """Its path under `isatool`. See `apis.protocol`."""

    def load(self) -> ModuleType:
        return import_module(f"isatool.{self.package}")


class Language(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    api: Api
    package: str
    """Its path under `isatool`. See `languages.protocol`."""
    flags: tuple[str, ...]
    """The build options that have an effect on it."""
    caveat: str | None = None
    """Every report on such a source repeats it."""

    @property
    def is_text(self) -> bool:
        return "-D" in self.flags


APIS: dict[Api, ApiEntry] = {
    "opencl": ApiEntry("OpenCL", "apis.opencl"),
    "vulkan": ApiEntry("Vulkan", "apis.vulkan"),
    "cuda": ApiEntry("CUDA", "apis.cuda"),
    "level-zero": ApiEntry("Level Zero", "probes.backends.level_zero"),
    "xrt": ApiEntry("XRT", "probes.backends.xrt"),
}

_C, _SHADER = ("-D", "-I"), ("--spec", "--robust")
_NOT_DXC = "HLSL is compiled by shaderc, not by DXC, whose SPIR-V may differ. To study DXC's, give its .spv."
LANGUAGES = (
    Language("OpenCL C", (".cl",), "opencl", "languages.opencl_c", (*_C, "--entry", "--cl-options")),
    Language("GLSL", (".comp", ".glsl"), "vulkan", "languages.glsl", (*_C, *_SHADER)),
    Language("HLSL", (".hlsl",), "vulkan", "languages.hlsl", (*_C, *_SHADER, "--entry"), _NOT_DXC),
    Language("SPIR-V", (".spv",), "vulkan", "languages.spirv", (*_SHADER, "--entry")),
    Language("CUDA", (".cu",), "cuda", "languages.cuda", (*_C, "--entry", "--cl-options")),
)

SUFFIXES = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
KERNEL_APIS = tuple(dict.fromkeys(language.api for language in LANGUAGES))
"""Those that run users' kernels. The rest run only probes."""


def language_of(source: PurePath) -> Language:
    if not is_source(source):
        raise InputError(f"{source}: cannot tell the language. Sources end in {', '.join(SUFFIXES)}.")
    return SUFFIXES[source.suffix.lower()]


def api_of(source: PurePath) -> Api:
    return language_of(source).api


def is_source(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES


def is_binary(path: PurePath) -> bool:
    """True for a source that is no text, such as a SPIR-V module."""
    return is_source(path) and not language_of(path).is_text


def caveats(sources: Iterable[str | PurePath]) -> list[str]:
    """Returns what a report on these sources must say of their languages."""
    languages = (SUFFIXES.get(PurePath(source).suffix.lower()) for source in sources)
    return [*dict.fromkeys(each.caveat for each in languages if each and each.caveat)]


def api_title(api: Api) -> str:
    """A benchmark's log may name an API that isatool does not run."""
    return APIS[api].title if api in APIS else api
