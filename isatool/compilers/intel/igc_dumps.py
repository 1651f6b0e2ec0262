"""Reads the folder that IGC dumps into."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from isatool.compilers.compiler import Dump

FILES_READ = r".*(asm|dat|progbin|zeinfo|cos|optimized.*ll)$"

_LISTING = re.compile(
    r"(?P<program>OCL_asm[0-9a-f]{16})_(?:.*?_)??(?:(?P<retry>\d{1,2})_)?simd(?P<width>\d+)_.*\.asm"
)
_KERNEL = re.compile(r"^//\.kernel (\S+)", re.MULTILINE)
# IGC's holder for functions that are called by address. Nothing launches it.
_NOT_A_KERNEL = "Intel_Symbol_Table_Void_Program"
# IGC 2 describes kernels in one .zeinfo file for the program, and IGC 1 in a .cos file for each.
_SIZE = re.compile(r"required_work_group_size: *\[ (\d+), (\d+), (\d+) \]")
_OLD_SIZE = re.compile(r"RequiredWorkGroupSizeX = (\d+)\s+\w+ = (\d+)\s+\w+ = (\d+)")
_LOCAL_MEMORY = re.compile(r"(?:slm_size: +|TotalInlineLocalMemorySize = )(\d+)")


def read_folder(folder: Path) -> Iterator[tuple[Path, Dump]]:
    """Yields each kernel's listing, with the file that it is from.

    IGC dumps every width and retry that it tries, and keeps neither the last nor the widest. The one that
    runs is the one whose bytes are in the program's binary.
    """
    variants: dict[tuple[str, str], list[tuple[Path, re.Match[str], str]]] = defaultdict(list)
    for file in sorted(folder.glob("*.asm")):
        text = _text(file)
        if (name := _LISTING.fullmatch(file.name)) and (kernel := _KERNEL.search(text)):
            variants[name["program"], kernel[1]].append((file, name, text))
    for (program, kernel_name), tried in variants.items():
        if kernel_name == _NOT_A_KERNEL:
            continue
        binaries = [file.read_bytes() for file in folder.glob(f"{program}*.progbin")]
        kept = (variant for variant in tried if _is_in(variant[0].with_suffix(".dat"), binaries))
        for file, name, text in kept:
            facts = _description(file, program, kernel_name)
            size, local_memory = _SIZE.search(facts) or _OLD_SIZE.search(facts), _LOCAL_MEMORY.search(facts)
            dump = Dump(
                name=kernel_name,
                text=text,
                simd_width=int(name["width"]),
                width_in_source="intel_reqd_sub_group_size" in facts,
                intermediates=_intermediates(file, program, int(name["retry"] or 0)),
                workgroup_size=(int(size[1]), int(size[2]), int(size[3])) if size and int(size[1]) else None,
                local_memory_bytes=int(local_memory[1]) if local_memory else (0 if facts else None),
            )
            yield file, dump


def _is_in(code: Path, binaries: list[bytes]) -> bool:
    content = code.read_bytes() if code.is_file() else b""
    return bool(content) and any(content in binary for binary in binaries)


def _description(listing: Path, program: str, kernel: str) -> str:
    for file in listing.parent.glob(f"{program}*.zeinfo"):
        entry = rf"^  - name: +'?{re.escape(kernel)}'?\n(?:    .*\n)*"
        if found := re.search(entry, _text(file), re.MULTILINE):
            return found[0]
    old = listing.with_suffix(".cos")
    return _text(old) if old.is_file() else ""


def _intermediates(listing: Path, program: str, retry: int) -> dict[str, str]:
    # A retry's file has a number in its name, before or after the word.
    optimized = sorted(
        listing.parent.glob(f"{program}_*optimized*.ll"), key=lambda file: (len(file.name), file)
    )
    files = {"kernel.visaasm": listing.with_suffix(".visaasm")}
    if retry < len(optimized):
        files["optimized.ll"] = optimized[retry]
    return {name: _text(file) for name, file in files.items() if file.is_file()}


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")
