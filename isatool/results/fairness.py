"""Which build options make a comparison unfair, whether or not the kernels run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from isatool.base.registry import LANGUAGES, Api

RELAXED_MATH = frozenset(
    {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "--use_fast_math", "-use_fast_math"}
)
_FAST_MATH = RELAXED_MATH | {
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-denorms-are-zero",
    "-cl-mad-enable",
    "--ftz=true",
    "--prec-div=false",
    "--prec-sqrt=false",
}
_NO_OPTIMISATION = {"-cl-opt-disable", "-G", "--device-debug"}

UNKNOWN_WORK = "The sides are two cases that are not known to do equal work, so neither need be the better."

Setting = tuple[str, object, object]
"""A setting's name, and its value on the left and on the right."""


class _Options(Protocol):
    @property
    def robust(self) -> bool: ...

    @property
    def features(self) -> Sequence[str]: ...

    @property
    def cl_options(self) -> str: ...


def build_settings(left: tuple[Api, _Options], right: tuple[Api, _Options]) -> Iterator[Setting]:
    theirs = _switches(*right)
    return ((name, value, theirs[name]) for name, value in _switches(*left).items())


def differing(settings: Iterable[Setting]) -> list[str]:
    """Returns a sentence for each setting in which the sides differ."""
    unequal = (setting for setting in settings if setting[1] != setting[2])
    return list(dict.fromkeys("{}: {} on the left, {} on the right.".format(*each) for each in unequal))


def _switches(api: Api, options: _Options) -> dict[str, str]:
    flags = {flag for language in LANGUAGES if language.api == api for flag in language.flags}
    words = options.cl_options.split() if "--cl-options" in flags else []
    return {
        "Fast math": " ".join(sorted(_FAST_MATH.intersection(words))) or "not asked for",
        "Optimisation": "on" if _NO_OPTIMISATION.isdisjoint(words) else "off",
        "Robust buffer access": "on" if options.robust and "--robust" in flags else "off",
        "robustBufferAccess2": "on" if "robust2" in options.features else "off",
    }
