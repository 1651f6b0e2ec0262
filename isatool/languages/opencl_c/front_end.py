"""From an OpenCL C file to the text and the options that any OpenCL compiler takes."""

import re
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, cl_words
from isatool.case.variant import Source, read_source
from isatool.languages.opencl_c.program import OpenClProgram

# No option sets the width, so the keyword brings the attribute along.
_REQUIRE_WIDTH = """\
#ifdef cl_intel_required_subgroup_size
#define __kernel __attribute__((intel_reqd_sub_group_size({0}))) __kernel
#define kernel __kernel
#endif
"""
_CPP_STRING = re.compile(r'(?:\s|//.*|/\*(?s:.*?)\*/)*+(R"\w*\(|\w*STRINGIFY\()')


def load_program(source: Path, options: BuildOptions) -> OpenClProgram:
    return prepare_program(read_source(source, options))


def prepare_program(source: Source) -> OpenClProgram:
    """Defines go in the text, because drivers differ in how they split options at spaces."""
    options = source.options
    if wrapper := _CPP_STRING.match(source.text):
        raise InputError(
            f"{source.path} is a C++ string, which its application includes. Remove `{wrapper[1]}` "
            "and its end, and put in front any files that the application joins to it."
        )
    defines = "".join(f"#define {name} {value}\n" for name, value in options.defines.items())
    width = _REQUIRE_WIDTH.format(options.simd) if options.simd else ""
    # IGC puts a hash of the text in the code, so the name has no folder that would vary by machine.
    name = "".join(
        letter if letter.isprintable() and letter not in '"\\' else "_" for letter in source.path.name
    )
    return OpenClProgram(
        name=str(source.path),
        text=f'#line 1 "<command line>"\n{defines}{width}#line 1 "{name}"\n{source.text}\n',
        options=" ".join(map(_quoted, _arguments(source))),
        entry=options.entry,
    )


def _arguments(source: Source) -> list[str]:
    """Include folders are made absolute, since the compiler runs in another directory."""
    includes = [part for folder in source.search_path for part in ("-I", str(folder))]
    return includes + cl_words(source.options.cl_options)


def _quoted(argument: str) -> str:
    return f'"{argument}"' if any(letter.isspace() for letter in argument) else argument
