"""From an OpenCL C file to the text and the options that any OpenCL compiler takes."""

import re
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, cl_words
from isatool.case.model import Edit
from isatool.case.steps import Size, in_3d
from isatool.case.variant import Variant, read_variant
from isatool.languages.opencl_c.built_ins import program_with_errors
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.protocol import BufferSizes, FrontEnd, Instrumented, redeclared
from isatool.languages.subscripts import check_subscripts

# No option sets the width, so the keyword brings the attribute along.
_REQUIRE_WIDTH = """\
#ifdef cl_intel_required_subgroup_size
#define __kernel __attribute__((intel_reqd_sub_group_size({0}))) __kernel
#define kernel __kernel
#endif
"""
_SUBGROUP_FUNCTION = re.compile(r"\w*(?<!intel_reqd_)sub_group\w*\s*\(")
_CPP_STRING = re.compile(r'(?:\s|//.*|/\*(?s:.*?)\*/)*+(R"\w*\(|\w*STRINGIFY\()')


class OpenClC(FrontEnd[OpenClProgram]):
    rewrites_text = True

    def load(self, variant: Variant, deadline: float) -> OpenClProgram:
        return prepare_program(variant)

    def reflect(self, variant: Variant, deadline: float) -> None:
        return None

    def resizing(self, variant: Variant, size: Size) -> list[Edit] | None:
        declaration = f"reqd_work_group_size({', '.join(map(str, in_3d(size)))})"
        return redeclared(variant, r"\breqd_work_group_size\s*\((?:[^()]|\([^()]*\))*\)", declaration)

    def uses_subgroups(self, code: OpenClProgram, variant: Variant) -> bool:
        return bool(_SUBGROUP_FUNCTION.search(code.text + variant.whole_text))

    def has_floats(self, code: OpenClProgram) -> bool:
        return bool(re.search(r"\b(float|half|double)\d*\b", code.text))

    def with_errors(self, code: OpenClProgram, variant: Variant, seed: int) -> OpenClProgram | None:
        return program_with_errors(code, code.text + variant.whole_text, seed)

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


FRONT_END = OpenClC()
