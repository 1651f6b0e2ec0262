"""An OpenCL kernel in which every built-in function is as far off as the specification allows."""

import re

from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.precision import C_LIBRARY, RELAXED, Bound, error_salt, ulps
from isatool.results.fairness import RELAXED_MATH

_APPROXIMATED = "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan".split()  # noqa: SIM905
# It leaves doubles alone, since their errors are far smaller.
_ERROR = """\
#define ISATOOL_OFF(call, absolute, relative, quadratic, phase) ({ \\
    __auto_type isatool_r = (call); \\
    __auto_type isatool_m = fabs(isatool_r); \\
    __auto_type isatool_n = sinpi(isatool_r / (isatool_m + 1) * 65521 + phase); \\
    sizeof(isatool_r) != 4 * vec_step(isatool_r) ? isatool_r : isatool_r \\
        + (absolute + (relative + quadratic * isatool_m) * isatool_m) * (sign(isatool_n) + isatool_n / 4); })
"""
# PoCL's headers rename each built-in by a macro.
_FUNCTION = """\
#ifdef {name}
#undef {name}
#define {name}(...) ISATOOL_OFF(_cl_{name}(__VA_ARGS__), {numbers})
#else
#define {name}(...) ISATOOL_OFF({name}(__VA_ARGS__), {numbers})
#endif
"""


def program_with_errors(program: OpenClProgram, code: str, seed: int) -> OpenClProgram | None:
    """Returns None if it calls no inexact function. `code` is its text together with all that it includes."""
    words = set(re.findall(r"\w+", code))
    bounds = _bounds(relaxed_math=not RELAXED_MATH.isdisjoint(program.options.split()))
    macros = [
        _FUNCTION.format(name=name, numbers=bound.as_arguments(error_salt(name, seed)))
        for name, bound in bounds.items()
        if name in words
    ]
    return program._replace(text="".join([_ERROR, *macros, program.text])) if macros else None


def _bounds(relaxed_math: bool) -> dict[str, Bound]:
    """The native_ functions have no stated bound. They are the hardware's, so they get Vulkan's."""
    return {
        **C_LIBRARY,
        **(RELAXED if relaxed_math else {}),
        **{f"half_{name}": ulps(8192) for name in _APPROXIMATED},
        **{f"fast_{name}": ulps(8192) for name in ("distance", "length", "normalize")},
        **{f"native_{name}": RELAXED.get(name, ulps(3)) for name in _APPROXIMATED},
    }
