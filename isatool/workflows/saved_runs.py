"""Opens a saved run. One that has no checksums is checked against what its own files say of each other."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TypeVar

import msgspec

from isatool.base.archive import unpacked
from isatool.base.errors import InputError
from isatool.base.registry import is_binary
from isatool.base.run_folder import (
    RUN_FILE,
    damaged,
    read_run_bytes,
    read_run_file,
    require_unchanged,
    saved_checksums,
)
from isatool.case.document import read_document
from isatool.isa.read import read_programs
from isatool.languages.spirv.module import Malformed, little_endian, read_module
from isatool.results import saved_run
from isatool.results.comparison import Comparison
from isatool.results.corpus import Corpus
from isatool.results.finding import SIDES, SideName

R = TypeVar("R", bound=saved_run.SavedRun)

_COMPARISON = re.compile(r'\s*\{\s*"kind":\s*"comparison"')
_PAGE = "report.html"
_PANEL = re.compile(
    r'id="(left|right)-file-(\d+)"[^>]*>\s*(?:<pre>(.*?)</pre>|<ol class="source"(.*?)</ol>)', re.S
)
_DATA = re.compile(r'<script type="application/json" id="data">([^<]*)')
# The page spells out SASS's control bits, which the listing has only in hexadecimal.
_CONTROL = re.compile(r" [&?]\w+=\d+")
_WORD = re.compile(r"\w+")
_SOURCE_LINE = re.compile(r"<li[^>]*>.*?<code>(.*?)</code></li>", re.DOTALL)


def load_run(run_folder: str | PathLike[str]) -> Comparison:
    """Takes the folder, its run.json, or an archive."""
    path = Path(run_folder)
    with unpacked(path) as saved, saved_run.rejecting_malformed(path):
        run = intact(saved_run.load_run(saved))
    if saved != path:
        run.folder = str(path)
    return run


def saved_comparison(folder: Path) -> Comparison | None:
    """Returns None for an intact run of another kind, such as an aborted one."""
    require_unchanged(folder)
    return load_run(folder) if _COMPARISON.match(read_run_file(folder, RUN_FILE)) else None


def intact(run: R) -> R:
    """Returns the run, or raises InputError if it is damaged."""
    folder = Path(run.folder or "")
    if saved_checksums(folder) is None:
        if isinstance(run, Comparison):
            for fault in _faults(run, folder):
                raise damaged(folder, fault)
        elif isinstance(run, Corpus) and (folder / _PAGE).exists():
            for row in run.rows:
                if row.diff and not read_run_file(folder, row.diff).rstrip().endswith("</html>"):
                    raise damaged(folder, f"{row.diff} is cut short")
    return run


def _faults(run: Comparison, folder: Path) -> Iterator[str]:
    page = read_run_file(folder, _PAGE) if (folder / _PAGE).is_file() else ""
    shown, code = _shown_in(page), _code_in(page)
    for name in SIDES:
        files = run.sides[name].files
        listing = read_run_file(folder, files.listing)
        if not _is_its_listing(run, name, listing):
            yield f"{files.listing} is not the listing that run.json describes"
        lines = listing.split("\n")
        for line, words in code.get(name, {}).items():
            # Mesa continues a send on the next line.
            if not Counter(words) <= Counter(_WORD.findall(" ".join(lines[line - 1 : line + 1]))):
                yield f"line {line} of {files.listing} was changed after the run was saved"
        texts = [files.source, *files.intermediates]
        for file in filter(None, [files.spirv, *texts]):
            content = read_run_bytes(folder, file)
            if is_binary(Path(file)) and not _is_whole_spirv(content):
                yield f"{file} is not a whole SPIR-V module"
        for number, file in enumerate((file for file in texts if not is_binary(Path(file))), 1):
            words = read_run_file(folder, file).split()
            if not words or shown.get((name, number), words) != words:
                yield f"{file} was cut short or changed after the run was saved"
    read_run_bytes(folder, run.case_file)
    try:
        document = read_document(folder / run.case_file)
    except InputError as error:
        yield f"{run.case_file}: {str(error).rstrip('.')}"
    else:
        if document.left is None or document.right is None:
            yield f"{run.case_file} lacks a side"


def _is_its_listing(run: Comparison, name: SideName, text: str) -> bool:
    """Compares only what no parser update changes: the lines of code, and the compiler's own figures."""
    saved = run.program(name)
    program = next(iter(read_programs(text, generation=saved.generation)), None)
    if program is None or not text.endswith("\n"):
        return False
    lines = {*(each.line for each in program.instructions), *program.unparsed_lines}
    figures = ("instructions", "sends", "cycles", "spills", "fills")
    return lines == {*saved.lines, *saved.unparsed_lines} and all(
        getattr(saved.reported, figure) in (None, getattr(program.reported, figure)) for figure in figures
    )


def _is_whole_spirv(content: bytes) -> bool:
    try:
        read_module(little_endian(content))
    except (Malformed, ValueError, IndexError):
        return False
    return True


def _code_in(page: str) -> dict[str, dict[int, list[str]]]:
    """Returns the words of each instruction by side and line, or nothing for another page format."""
    try:
        data = msgspec.json.decode(_DATA.findall(page)[0])
        texts = [piece[0] for piece in data["pieces"]]
        return {
            side["name"]: {
                line: _WORD.findall(_CONTROL.sub("", "".join(texts[piece] for piece in pieces)))
                for line, pieces in zip(side["line"], side["pieces"], strict=True)
            }
            for side in data["sides"]
        }
    except (LookupError, TypeError, ValueError):
        return {}


def _shown_in(page: str) -> dict[tuple[str, int], list[str]]:
    """Returns the words of each side's source and IR, of which the page holds a second copy."""
    return {
        (side, int(number)): html.unescape(
            plain or re.sub("<[^>]*>", "", "\n".join(_SOURCE_LINE.findall(source)))
        ).split()
        for side, number, plain, source in _PANEL.findall(page)
    }
