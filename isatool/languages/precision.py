"""How far the specifications let the result of a built-in function be off.

Vulkan's are from "Precision and Operation of SPIR-V Instructions" in its specification. Where a function
inherits its error from a formula, the bound here is worked out from that.
The bounds of exp and pow grow with their arguments, but stay within the relative tolerance; here
they are those of small arguments.
"""

import zlib
from typing import NamedTuple

_SINGLE_ULP, _HALF_ULP = 2.0**-23, 2.0**-10


class ErrorBound(NamedTuple):
    """The error of a result `r` is at most `absolute + relative * abs(r) + quadratic * r**2`."""

    absolute: float = 0
    relative: float = 0
    quadratic: float = 0

    def as_arguments(self, salt: int) -> str:
        """Writes its three terms and a phase as float literals, for a macro that adds the error."""
        return ", ".join(f"{each:e}f" for each in (*self, salt / 2**31))


def ulps(count: float, absolute: float = 0) -> ErrorBound:
    return ErrorBound(absolute, count * _SINGLE_ULP)


VULKAN = {
    **dict.fromkeys(["sin", "cos"], ErrorBound(2**-11)),
    "tan": ErrorBound(2**-11, 2**-11, 1.5 * 2**-11),
    **dict.fromkeys(["atan", "atan2"], ulps(4096)),
    # The square root of 1 - x * x loses half of its bits as x nears 1.
    "asin": ulps(4096),
    "acos": ulps(4096, 2**-13),
    **dict.fromkeys(["sinh", "tanh"], ulps(12, 2**-21)),
    **dict.fromkeys(["asinh", "acosh", "atanh"], ulps(8, 2**-20)),
    **dict.fromkeys(["exp", "exp2", "cosh"], ulps(8)),
    **dict.fromkeys(["log", "log2"], ulps(3, 2**-21)),
    "pow": ulps(32),
    **dict.fromkeys(["sqrt", "length", "distance", "normalize"], ulps(6)),
    "rsqrt": ulps(2),
}
"""These bounds are for single precision. The keys are OpenCL's names."""


_ULPS = {
    2: "cbrt log1p rsqrt",
    3: "exp exp2 exp10 expm1 log log2 log10 sqrt",
    4: "acos acosh asin asinh cos cosh hypot sin sinh",
    5: "atan atanh tan tanh",
    6: "atan2 distance length normalize",
    16: "erf erfc pow pown powr rootn tgamma",
}
C_LIBRARY = {name: ulps(count) for count, names in _ULPS.items() for name in names.split()}
"""These are from "Relative Error as ULPs" in the specification of OpenCL C."""
_ALSO_RELAXED = {"exp10": "exp", "log10": "log", "log1p": "log", "expm1": "sinh", "powr": "pow"}
RELAXED = VULKAN | {name: VULKAN[like] for name, like in _ALSO_RELAXED.items()}
"""With fast math, C gets the hardware's functions, as a shader does."""


def in_half_precision(bound: ErrorBound) -> ErrorBound:
    """Vulkan allows an absolute error of 2**-7 where it allows any, and else at most 5 ULP."""
    trigonometric = 2**4 if bound.quadratic else 0
    relative = min(bound.relative / _SINGLE_ULP, 5) * _HALF_ULP
    return ErrorBound(2**-7 if bound.absolute else 0, relative, bound.quadratic * trigonometric)


def error_salt(function: str, seed: int) -> int:
    """Decides the direction of a function's errors in one perturbed run."""
    return zlib.crc32(f"{function} {seed}".encode())
