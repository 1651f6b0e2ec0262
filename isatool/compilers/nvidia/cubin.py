"""One kernel's SASS, under a header that has what the compiler reported in the words of ptxas."""

import re

from isatool.apis.binary import UnreadableDump
from isatool.compilers.compiler import Dump
from isatool.compilers.nvidia.nvdisasm import disassemble

_OWN_HEADER = re.compile(r"^\s*\.(?:headerflags|target|section)\s.*\n", re.MULTILINE)

_SECTION_START = re.compile(r"^//-{5,} (\S+).*\n", re.MULTILINE)
_ARCHITECTURE = re.compile(r"(?:\.target\s+sm_|EF_CUDA_SM)(\d+[af]?)")
_FIGURE = re.compile(r"Used \d+ registers|\d+ bytes (?:stack frame|spill stores|spill loads|smem)")


def dump_of_cubin(cubin: bytes, symbol: str, entry: str, ptx: str, log: str, deadline: float) -> Dump:
    head, *rest = _SECTION_START.split(disassemble(cubin, None, deadline))
    code = dict(zip(rest[::2], rest[1::2], strict=True)).get(f".text.{symbol}")
    architecture = _ARCHITECTURE.search(head)
    if code is None or architecture is None:
        raise UnreadableDump(f"the cubin has no code for {entry}")
    text = with_header(code, symbol, f"sm_{architecture[1]}", _figures(log, symbol))
    return Dump(entry, text, simd_width=32, intermediates={"kernel.ptx": ptx})


def with_header(code: str, name: str, architecture: str, figures: list[str]) -> str:
    report = f"\t// {', '.join(figures)}\n" if figures else ""
    return f"\tFunction : {name}\n\t.target\t{architecture}\n{report}{_OWN_HEADER.sub('', code).rstrip()}\n"


def _figures(log: str, entry: str) -> list[str]:
    """The log has a paragraph for each kernel and for each function that one calls."""
    paragraphs = log.split("Function properties for ")[1:]
    return next((_FIGURE.findall(each) for each in paragraphs if each.split()[:1] == [entry]), [])
