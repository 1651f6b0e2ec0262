"""Disassembles a kernel with nvdisasm, and heads its SASS with what the compiler reported."""

import re
import shutil
import struct
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

from isatool.apis.binary import UnreadableDump
from isatool.compilers.compiler import Dump
from isatool.emulation.nvidia.constants import Constants
from isatool.toolchain.compile_cache import cached, stamp

_OWN_HEADER = re.compile(r"^\s*\.(?:headerflags|target|section)\s.*\n", re.MULTILINE)

_SECTION_START = re.compile(r"^//-{5,} (\S+).*\n", re.MULTILINE)
_ARCHITECTURE = re.compile(r"(?:\.target\s+sm_|EF_CUDA_SM)(\d+[af]?)")
_FIGURE = re.compile(r"Used \d+ registers|\d+ bytes (?:stack frame|spill stores|spill loads|smem)")
_PACKAGE = "nvidia-cuda-nvdisasm"
_RUN_SECTIONS = (".text", ".nv.constant", ".nv.global.init")
_LINE_TABLE = b".debug_line"

_ELF_HEADER = struct.Struct("<40xQ12xHH")
_ELF_SECTION = struct.Struct("<I20xQQ24x")
_ELF_SYMBOL = struct.Struct("<IBxHQQ")
_ELF_RELOCATIONS = {".rela": struct.Struct("<Q4xIq"), ".rel": struct.Struct("<Q4xI")}
_OBJECT = 1
# A larger variable is left out, and code that needs it is not emulated.
_LARGEST_VARIABLE = 1 << 20


def dump_of_cubin(cubin: bytes, symbol: str, entry: str, ptx: str, log: str, deadline: float) -> Dump:
    head, *rest = _SECTION_START.split(disassemble(cubin, None, deadline))
    code = dict(zip(rest[::2], rest[1::2], strict=True)).get(f".text.{symbol}")
    architecture = _ARCHITECTURE.search(head)
    if code is None or architecture is None:
        raise UnreadableDump(f"the cubin has no code for {entry}")
    text = with_header(code, symbol, f"sm_{architecture[1]}", _figures(log, symbol))
    files = constants_in(cubin, symbol).as_files()
    return Dump(entry, text, simd_width=32, intermediates={"kernel.ptx": ptx, **files})


def machine_code_in(cubin: bytes, log: str) -> object:
    """Leaves out the notes and attributes, which repeat the options of the build."""
    sections = zip(*_sections(cubin), strict=True)
    return [data for title, data in sections if title.startswith(_RUN_SECTIONS)], _FIGURE.findall(log)


def _text(table: bytes, offset: int) -> str:
    return table[offset : table.index(b"\0", offset)].decode(errors="replace")


def _sections(cubin: bytes) -> tuple[list[str], list[bytes]]:
    """Returns their titles and their contents."""
    start, count, names = _ELF_HEADER.unpack_from(cubin)
    headers = list(_ELF_SECTION.iter_unpack(cubin[start:][: count * _ELF_SECTION.size]))
    contents = [cubin[offset : offset + size] for _, offset, size in headers]
    return [_text(contents[names], name) for name, _, _ in headers], contents


def constants_in(cubin: bytes, symbol: str) -> Constants:
    titles, contents = _sections(cubin)
    sections, constants = dict(zip(titles, contents, strict=True)), Constants()
    symbols = list(_ELF_SYMBOL.iter_unpack(sections[".symtab"]))

    def relocations(title: str) -> list[tuple[int, ...]]:
        """Each has an offset and a symbol. Before sm_90, its addend is in the section itself."""
        tables = ((form, sections.get(prefix + title, b"")) for prefix, form in _ELF_RELOCATIONS.items())
        return [entry for form, table in tables for entry in form.iter_unpack(table)]

    for name, kind, section, offset, size in symbols:
        if kind & 15 == _OBJECT and section < len(titles) and size <= _LARGEST_VARIABLE:
            title, variable = titles[section], _text(sections[".strtab"], name)
            if title == ".nv.global":
                constants.variables[variable] = bytes(size)
            elif title == ".nv.global.init" and not relocations(title):
                constants.variables[variable] = contents[section][offset : offset + size]
    for title, data in sections.items():
        if not (bank := re.fullmatch(rf"\.nv\.constant([1-9])(?:\.{re.escape(symbol)})?", title)):
            continue
        for offset, target, *stated in relocations(title):
            addend = stated[0] if stated else int.from_bytes(data[offset : offset + 8], "little")
            variable = _text(sections[".strtab"], symbols[target][0])
            constants.pointers.append((int(bank[1]), offset, variable, addend))
        # A bank of only addresses has no data of its own.
        if not relocations(title) or any(data):
            constants.banks[int(bank[1])] = data
    return constants


def with_header(code: str, name: str, architecture: str, figures: list[str]) -> str:
    report = f"\t// {', '.join(figures)}\n" if figures else ""
    return f"\tFunction : {name}\n\t.target\t{architecture}\n{report}{_OWN_HEADER.sub('', code).rstrip()}\n"


def _figures(log: str, entry: str) -> list[str]:
    """The log has a paragraph for each kernel and for each function that one calls."""
    paragraphs = log.split("Function properties for ")[1:]
    return next((_FIGURE.findall(each) for each in paragraphs if each.split()[:1] == [entry]), [])


def disassemble(code: bytes, architecture: str | None, deadline: float) -> str:
    """Takes a cubin, or bare code for an architecture such as `sm_90`. Encodings hold the wait masks."""
    form = ["--binary", architecture.replace("sm_", "SM")] if architecture else ["--print-code"]
    form += ["--print-line-info-inline"] if _LINE_TABLE in code and not architecture else []
    failure = UnreadableDump(f"there is no nvdisasm. Install {_PACKAGE} from PyPI")
    # The package no longer knows Volta, and an old toolkit does not know the newest GPUs.
    for program in programs():
        try:
            return _run(program, [*form, "--print-instruction-encoding"], code, deadline)
        except UnreadableDump as error:
            failure = error
    raise failure


def programs() -> list[Path]:
    files = (file for package in metadata.distributions(name=_PACKAGE) for file in package.files or ())
    found = [str(file.locate()) for file in files if file.name == "nvdisasm"]
    return [Path(program) for program in map(shutil.which, [*found, "nvdisasm"]) if program]


def _run(program: Path, arguments: list[str], code: bytes, deadline: float) -> str:
    def run() -> str:
        with tempfile.NamedTemporaryFile() as file:
            file.write(code)
            file.flush()
            try:
                done = subprocess.run(
                    [program, *arguments, file.name], capture_output=True, errors="replace", timeout=deadline
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise UnreadableDump(f"nvdisasm did not run: {error}") from None
        if done.returncode:
            reason = " ".join(done.stderr.split())[:300].rstrip(".")
            raise UnreadableDump(f"{program} cannot read the code ({reason}). Put one that can on PATH")
        return done.stdout

    return cached((stamp(program), arguments, code), str, run)
