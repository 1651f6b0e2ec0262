"""Spells paths and options for JSON, and for the commands that a report suggests."""

import os
import re
from pathlib import Path

from isatool.case.build_options import BuildOptions

_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def escaped(path: str | Path) -> str:
    """JSON and TOML cannot hold a file name that is not UTF-8. Escapes keep two such names apart."""
    return os.fsencode(path).decode(errors="backslashreplace")


def unescaped(name: str) -> str:
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda digits: bytes.fromhex(digits[1].decode()), name.encode()))


def shown(path: Path) -> str:
    """Makes a path relative if it lies under the working directory."""
    return escaped(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def path_argument(path: Path) -> str:
    """Spells a path so that a command cannot take it for an option."""
    return "./" * str(path).startswith("-") + escaped(path)


def build_arguments(options: BuildOptions) -> list[str]:
    """Spells the options as a command line takes them."""
    pairs = [
        *(("-D", f"{name}={value}") for name, value in options.defines.items()),
        *(("-I", shown(folder)) for folder in options.include_dirs),
        *(("--spec", f"{name}={value}") for name, value in options.spec.items()),
        ("--entry", options.entry),
        ("--simd", options.simd),
        ("--cl-options", options.cl_options),
    ]
    return [str(word) for pair in pairs if pair[1] for word in pair] + ["--robust"] * options.robust
