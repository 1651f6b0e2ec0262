"""Find out why a GPU kernel is slower in Vulkan than in OpenCL, and prove it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isatool.case.build_options import BuildOptions as BuildOptions
    from isatool.results.errors import CheckFailed as CheckFailed
    from isatool.results.errors import CompileError as CompileError
    from isatool.results.errors import EnvironmentFailure as EnvironmentFailure
    from isatool.results.errors import InputError as InputError
    from isatool.results.errors import IsatoolError as IsatoolError

# Names load on first use, so that a command pays only for the layers it needs.
_HOMES = {
    "BuildOptions": "case.build_options",
    "CheckFailed": "results.errors",
    "CompileError": "results.errors",
    "EnvironmentFailure": "results.errors",
    "InputError": "results.errors",
    "IsatoolError": "results.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'isatool' has no attribute {name!r}")
    return getattr(import_module(f"isatool.{_HOMES[name]}"), name)
