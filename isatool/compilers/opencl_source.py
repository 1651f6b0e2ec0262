"""From an OpenCL C file to the text and the options that any OpenCL compiler takes."""

import shlex
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.compilers.source import Source, read_source
from isatool.drivers.opencl_program import OpenClProgram
from isatool.results.errors import InputError

# No option sets the width, so the keyword brings the attribute along.
_REQUIRE_WIDTH = """\
#ifdef cl_intel_required_subgroup_size
#define __kernel __attribute__((intel_reqd_sub_group_size({0}))) __kernel
#define kernel __kernel
#endif
"""


def load_program(source: Path, options: BuildOptions) -> OpenClProgram:
    return prepare_program(read_source(source, options))


def prepare_program(source: Source) -> OpenClProgram:
    """Defines go in the text, because drivers differ in how they split options at spaces."""
    options = source.options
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
    try:
        words = iter(shlex.split(source.options.cl_options))
    except ValueError as error:
        raise InputError(f"Cannot read the OpenCL options {source.options.cl_options!r}: {error}.") from None
    arguments = [part for folder in source.search_path for part in ("-I", str(folder))]
    for word in words:
        if word.startswith("-I"):
            arguments += ["-I", str(Path(word[2:] or next(words, "")).absolute())]
        else:
            arguments.append(word)
    return arguments


def _quoted(argument: str) -> str:
    return f'"{argument}"' if any(letter.isspace() for letter in argument) else argument
