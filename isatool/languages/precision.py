"""How far the specifications let the result of a built-in function be off.

From "Precision and Operation of SPIR-V Instructions" in the Vulkan specification, and "Relative Error as
ULPs" in that of OpenCL C. Where a function inherits its error from a formula, the bound here is worked out
from that. The bounds of exp and pow grow with their arguments, but stay within the relative tolerance; here
they are those of small arguments.
"""

from typing import NamedTuple

_SINGLE_ULP, _HALF_ULP = 2.0**-23, 2.0**-10


class Bound(NamedTuple):
    """The error of a result `r` is at most `absolute + relative * abs(r) + quadratic * r**2`."""

    absolute: float = 0
    relative: float = 0
    quadratic: float = 0


def _bound(ulps: float, absolute: float = 0) -> Bound:
    return Bound(absolute, ulps * _SINGLE_ULP)


VULKAN = {
    **dict.fromkeys(["sin", "cos"], Bound(2**-11)),
    "tan": Bound(2**-11, 2**-11, 1.5 * 2**-11),
    **dict.fromkeys(["atan", "atan2"], _bound(4096)),
    # The square root of 1 - x * x loses half of its bits as x nears 1.
    "asin": _bound(4096),
    "acos": _bound(4096, 2**-13),
    **dict.fromkeys(["sinh", "tanh"], _bound(12, 2**-21)),
    **dict.fromkeys(["asinh", "acosh", "atanh"], _bound(8, 2**-20)),
    **dict.fromkeys(["exp", "exp2", "cosh"], _bound(8)),
    **dict.fromkeys(["log", "log2"], _bound(3, 2**-21)),
    "pow": _bound(32),
    **dict.fromkeys(["sqrt", "length", "distance", "normalize"], _bound(6)),
    "rsqrt": _bound(2),
}
"""In single precision, by OpenCL's names."""

_OPENCL_ULPS = {
    2: "cbrt log1p rsqrt",
    3: "exp exp2 exp10 expm1 log log2 log10 sqrt",
    4: "acos acosh asin asinh cos cosh hypot sin sinh",
    5: "atan atanh tan tanh",
    6: "atan2 distance length normalize",
    16: "erf erfc pow pown powr rootn tgamma",
}
_APPROXIMATED = "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan".split()  # noqa: SIM905
_ALSO_RELAXED = {"exp10": "exp", "log10": "log", "log1p": "log", "expm1": "sinh", "powr": "pow"}
_RELAXED = VULKAN | {name: VULKAN[like] for name, like in _ALSO_RELAXED.items()}


def in_half_precision(bound: Bound) -> Bound:
    """Vulkan allows an absolute error of 2**-7 where it allows any, and else at most 5 ULP."""
    trigonometric = 2**4 if bound.quadratic else 0
    relative = min(bound.relative / _SINGLE_ULP, 5) * _HALF_ULP
    return Bound(2**-7 if bound.absolute else 0, relative, bound.quadratic * trigonometric)


def opencl_bounds(relaxed_math: bool) -> dict[str, Bound]:
    """The native_ functions have no stated bound. They are the hardware's, so they get Vulkan's."""
    return {
        **{name: _bound(ulps) for ulps, names in _OPENCL_ULPS.items() for name in names.split()},
        **(_RELAXED if relaxed_math else {}),
        **{f"half_{name}": _bound(8192) for name in _APPROXIMATED},
        **{f"fast_{name}": _bound(8192) for name in ("distance", "length", "normalize")},
        **{f"native_{name}": _RELAXED.get(name, _bound(3)) for name in _APPROXIMATED},
    }
