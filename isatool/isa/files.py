"""Listings from a file, standard input or a folder of dumps."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import SUFFIXES
from isatool.base.text_file import STANDARD_INPUT, name_of_input, read_text_file
from isatool.isa.model import Program
from isatool.isa.read import MAX_LISTING_BYTES, read_programs

MAX_FOLDER_FILES = 100_000

# IGC leaves dozens of other files beside each listing. These are large, binary, IR, sources or cases.
_NEVER_LISTINGS = (
    ".bc", ".bin", ".cos", ".dat", ".elf", ".html", ".isaasm", ".json", ".ll", ".nir", ".npy", ".spvasm",
    ".toml", ".visaasm", ".zeinfo", ".zip", *SUFFIXES,
)  # fmt: skip
_EXPECTED = (
    "Expected a compiler's listing: what Mesa prints with INTEL_DEBUG=cs, an .asm file that IGC writes with "
    "IGC_ShaderDumpEnable=1, NVIDIA's SASS, AMD's assembly, or an excerpt of any. `isatool dump` makes one "
    "from a kernel's source."
)


@dataclass(frozen=True)
class ListingFile:
    name: str
    """The path as the user gave it, or `standard input`."""
    text: str
    """What the programs' line numbers refer to."""
    programs: list[Program]


def read_listings(path: Path | str, generation: str | None = None) -> list[ListingFile]:
    """Reads one file, or each file under a folder that holds ISA, in the order of their names."""
    if str(path) == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112 (Path raises for a long name)
        return [read_file(path, generation)]
    listings = list(listings_in(Path(path), generation))
    if not listings:
        raise InputError(f"No file in the folder {path} holds GPU instructions. {_EXPECTED}")
    return listings


def listings_in(folder: Path, generation: str | None = None) -> Iterator[ListingFile]:
    """Reads a file only when it is asked for, since a large folder's programs would not fit in memory."""
    for file in _candidates(folder):
        text = _text_of(file)
        if "\0" not in text[:1024] and (programs := read_programs(text, generation, file.stem)):
            yield ListingFile(str(file), text, programs)


def read_file(path: Path | str, generation: str | None = None) -> ListingFile:
    """`-` is standard input."""
    return read_pasted(_text_of(path), generation, name_of_input(path))


def read_pasted(text: str, generation: str | None = None, name: str = "the text") -> ListingFile:
    programs = read_programs(text, generation)
    if not programs:
        raise InputError(f"{name} holds no GPU instructions: {_what_it_is(text)}. {_EXPECTED}")
    return ListingFile(name, text, programs)


def _candidates(folder: Path) -> list[Path]:
    files = []
    for count, file in enumerate(folder.rglob("*"), 1):
        if count > MAX_FOLDER_FILES:
            raise InputError(
                f"{folder} holds over {MAX_FOLDER_FILES:,} files. Name the folder of dumps itself."
            )
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if not hidden and file.suffix.lower() not in _NEVER_LISTINGS and file.is_file():
            files.append(file)
    return sorted(files)


def _text_of(path: Path | str) -> str:
    return read_text_file(path, MAX_LISTING_BYTES, "Split it by shader.")


def _what_it_is(text: str) -> str:
    if not text.strip():
        return "it is empty"
    if "\0" in text[:1024]:
        return "it is binary (disassemble it with iga64 -d), or UTF-16 with no byte-order mark"
    if re.search(r"^shader: MESA_SHADER|^\.kernel |^define spir_", text, re.MULTILINE):
        return "it has the compiler's IR, but not the final code"
    return "no line is in a known syntax"
