"""From what the user named to cases and sources."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import is_source
from isatool.case.build_options import BuildOptions
from isatool.case.files import included_files, text_of
from isatool.case.load import bare_case, load_case
from isatool.case.model import Case
from isatool.engine.toolchains import serving
from isatool.results.finding import SideName

MOST_SOURCES = 100_000
_A_CASE = "a case is taken only by name"
_MAIN = re.compile(r"\bvoid\s+main\s*\(")
_VERSION = re.compile(r"^\s*#\s*version\b", re.MULTILINE)
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def sources_in(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """The kernels at any depth, and what is left out with the reason for each."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found: list[Path] = []
    left_out: dict[Path, str] = {}
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        for path in (Path(parent, name) for name in [*folders, *files]):
            if why := _why_left_out(path):
                left_out[path] = why
            elif not path.is_dir():
                found.append(path)
        folders[:] = [name for name in folders if Path(parent, name) not in left_out]
        if len(found) > MOST_SOURCES:
            raise InputError(f"{folder} has more than {MOST_SOURCES:,} sources. Take a part at a time.")
    left_out |= dict.fromkeys(_headers(found), "a header")
    if not (found := [path for path in found if path not in left_out]):
        cases = [path for path, why in left_out.items() if why == _A_CASE]
        hint = f" A case, such as {cases[0]}, must be named." if cases else ""
        raise InputError(f"{folder} has no kernel in a .cl, .comp, .glsl or .spv file.{hint}")
    return sorted(found), dict(sorted(left_out.items()))


def _why_left_out(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_dir():
        return (
            "a link to a folder"
            if path.is_symlink()
            else "a saved run"
            if (path / "run.json").is_file()
            else None
        )
    if not is_source(path):
        return _A_CASE if path.suffix.lower() == ".toml" else "not a compute kernel's source"
    # A link that leads nowhere becomes a failed row. A pipe would be read for ever.
    return None if path.is_file() or not path.exists() else "not a plain file"


def _headers(sources: list[Path]) -> Iterator[Path]:
    """GLSL's headers have the suffix of some of its shaders. One that cannot be read becomes a failed row."""
    candidates = [path for path in sources if path.suffix.lower() == ".glsl"]
    included: set[Path] = set()
    for source in sources if candidates else ():
        with suppress(InputError, OSError):
            included.update(each.resolve() for each in included_files(source, BuildOptions()))
    for path in candidates:
        with suppress(InputError, OSError):
            text = text_of(path, path)
            marks = bool(_MAIN.search(text)), bool(_VERSION.search(text))
            if not any(marks) or (not all(marks) and path.resolve() in included):
                yield path


def escaped(path: str | Path) -> str:
    """JSON and TOML cannot hold a file name that is not UTF-8. Escapes keep two such names apart."""
    return os.fsencode(path).decode(errors="backslashreplace")


def unescaped(name: str) -> str:
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda digits: bytes.fromhex(digits[1].decode()), name.encode()))


def open_case(name: str | Path, options: BuildOptions) -> Case:
    """A bare source is a case with one side, which cannot be run."""
    if is_source(Path(name)):
        return replace(bare_case(name, name, options), left=None)
    return load_case(name, options)


def choose_side(case: Case, wanted: str | None, toolchains: Sequence[str], target: str) -> SideName:
    """The one that the toolchains compile, and the right one if that leaves both."""
    if wanted not in (None, *case.sides):
        raise InputError(f"--side {wanted}: {case.name} has only {' and '.join(case.sides)}.")
    sides = {name: side for name, side in case.sides.items() if wanted in (None, name)}
    fitting = [name for name, side in sides.items() if serving(toolchains, side.api, target) == [*toolchains]]
    if not fitting:
        sources = " or ".join(dict.fromkeys(side.source.name for side in sides.values()))
        raise InputError(f"Not all of {', '.join(toolchains)} compile {sources}. Name those of one compiler.")
    return fitting[-1]


def shown(path: Path) -> str:
    """Relative where it lies under the working directory."""
    return escaped(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def build_arguments(options: BuildOptions) -> list[str]:
    """The options as a command line takes them."""
    pairs = [
        *(("-D", f"{name}={value}") for name, value in options.defines.items()),
        *(("-I", shown(folder)) for folder in options.include_dirs),
        *(("--spec", f"{name}={value}") for name, value in options.spec.items()),
        ("--entry", options.entry),
        ("--simd", options.simd),
        ("--cl-options", options.cl_options),
    ]
    return [str(word) for pair in pairs if pair[1] for word in pair] + ["--robust"] * options.robust
