"""From an OpenCL C file to the text and the options that any OpenCL compiler takes."""

import re
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, cl_words
from isatool.case.steps import Size, in_3d
from isatool.case.variant import Variant, read_variant
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.precision import C_LIBRARY, RELAXED, ErrorBound, error_salt, ulps
from isatool.languages.protocol import BufferSizes, FrontEnd, Instrumented, redeclared
from isatool.languages.subscripts import check_subscripts
from isatool.results.fairness import RELAXED_MATH

LINE_TABLES = "-gline-tables-only"
"""The option that makes a compiler that is built on clang tell source lines."""

# No option sets the width, so the keyword brings the attribute along.
_REQUIRE_WIDTH = """\
#ifdef cl_intel_required_subgroup_size
#define __kernel __attribute__((intel_reqd_sub_group_size({0}))) __kernel
#define kernel __kernel
#endif
"""
_SUBGROUP_FUNCTION = re.compile(r"\w*(?<!intel_reqd_)sub_group\w*\s*\(")
_CPP_STRING = re.compile(r'(?:\s|//.*|/\*(?s:.*?)\*/)*+(R"\w*\(|\w*STRINGIFY\()')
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


class OpenClC(FrontEnd[OpenClProgram]):
    rewrites_text = True

    def load(self, variant: Variant, deadline: float) -> OpenClProgram:
        return prepare_program(variant)

    def reflect(self, variant: Variant, deadline: float) -> None:
        return None

    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        declaration = f"reqd_work_group_size({', '.join(map(str, in_3d(size)))})"
        return redeclared(variant, r"\breqd_work_group_size\s*\((?:[^()]|\([^()]*\))*\)", declaration)

    def uses_subgroups(self, code: OpenClProgram, variant: Variant) -> bool:
        return bool(_SUBGROUP_FUNCTION.search(code.text + variant.whole_text))

    def has_floats(self, code: OpenClProgram) -> bool:
        return bool(re.search(r"\b(float|half|double)\d*\b", code.text))

    def with_errors(self, code: OpenClProgram, variant: Variant, seed: int) -> OpenClProgram | None:
        words = set(re.findall(r"\w+", code.text + variant.whole_text))
        bounds = _bounds(relaxed_math=not RELAXED_MATH.isdisjoint(code.options.split()))
        macros = [
            _FUNCTION.format(name=name, numbers=bound.as_arguments(error_salt(name, seed)))
            for name, bound in bounds.items()
            if name in words
        ]
        return code._replace(text="".join([_ERROR, *macros, code.text])) if macros else None

    def instrumented(
        self, code: OpenClProgram, entry: str, sizes: BufferSizes | None
    ) -> Instrumented[OpenClProgram] | None:
        text, overruns = check_subscripts(
            code.text, entry, sizes or {}, function="", pointer="__global uint *"
        )
        return Instrumented(code._replace(text=text), overruns) if overruns else None


def load_program(source: Path, options: BuildOptions) -> OpenClProgram:
    return prepare_program(read_variant(source, options))


def prepare_program(variant: Variant) -> OpenClProgram:
    options = variant.options
    if wrapper := _CPP_STRING.match(variant.text):
        raise InputError(
            f"{variant.path} is a C++ string, which its application includes. Remove `{wrapper[1]}` "
            "and its end, and put in front any files that the application joins to it."
        )
    # Include folders are made absolute, since the compiler runs in another directory.
    includes = [part for folder in variant.search_path for part in ("-I", str(folder))]
    return OpenClProgram(
        name=str(variant.path),
        text=variant.with_defines(_REQUIRE_WIDTH.format(options.simd) if options.simd else ""),
        options=" ".join(map(_quoted, includes + cl_words(options.cl_options))),
        entry=options.entry,
    )


def _quoted(argument: str) -> str:
    return f'"{argument}"' if any(letter.isspace() for letter in argument) else argument


def _bounds(relaxed_math: bool) -> dict[str, ErrorBound]:
    """The native_ functions have no stated bound. They are the hardware's, so they get Vulkan's."""
    return {
        **C_LIBRARY,
        **(RELAXED if relaxed_math else {}),
        **{f"half_{name}": ulps(8192) for name in _APPROXIMATED},
        **{f"fast_{name}": ulps(8192) for name in ("distance", "length", "normalize")},
        **{f"native_{name}": RELAXED.get(name, ulps(3)) for name in _APPROXIMATED},
    }


FRONT_END = OpenClC()
