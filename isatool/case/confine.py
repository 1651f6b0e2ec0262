"""Refuses an untrusted case that could read anything outside its own folder."""

import re
from os.path import normpath
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.files import INCLUDE, builds_of, included_files, text_of
from isatool.case.model import Case

_TOOLCHAIN_NAME = re.compile(r"system|[a-z]+-(latest|\d[\w.]*)")
# Clang-based compilers take options that read files and load plug-ins, so only plain switches pass.
_SAFE_OPTION = re.compile(
    r"-w|-Werror|-g|-O\d|-U\w+|-cl-std=CL\d\.\d|-cl-(?!.*(?:dump|file))[A-Za-z0-9-]+|-cl-nv-maxrregcount=\d+"
    r"|--?(use_fast_math|restrict|(ftz|fmad|prec-div|prec-sqrt)=(true|false)|maxrregcount=\d+|std=c\+\+\d\d)"
)
# Clang also takes LF CR for one line end, which reads as two here.
_SPLICE = re.compile(r"(?:\\|\?\?/)[^!-~\n]*\n\n?")
_PLAIN_LINE = re.compile(
    r'^[ \t]*#[ \t]*(?:line)?[ \t]*\d+(?:[ \t]+(?:\d+|"[\w .+<>-]*"))*[ \t]*$', re.MULTILINE
)
# Any other spelling of a directive that names a file. Clang lets comments, NUL and Unicode's spaces, also
# as escapes, stand after the `#`. IGC opens the file of a `#line` to quote it in a listing.
_READS_A_FILE = re.compile(
    r"(?:#|%:|\?\?=)[^!-~\n]*(?:include|import|embed|line\b|/\*|\\[uUN]|\?\?/)"
    r"|(?m:^|\*/)[^!-~\n]*(?:#|%:|\?\?=)[^!-~\n]*\d"
    r"|__has_(?:include|embed)|\.inc(?:bin|lude)"
)


class NotConfined(InputError):
    """The case is sound, but not fit to be opened if it is someone else's."""


def require_confined(case: Case) -> None:
    folder = case.path.parent
    for side in case.sides.values():
        if side.toolchain is not None and not _TOOLCHAIN_NAME.fullmatch(side.toolchain):
            raise _refusal(f"the toolchain {side.toolchain!r} is not a released one")
        for file in (file for array in side.arrays.values() for file in array.files):
            _require_inside(file, folder)
        for build in builds_of(side):
            _require_safe_options(build.options)
            _require_own_sources(build.source, build.options, folder)


def _require_safe_options(options: BuildOptions) -> None:
    for option in options.cl_options.split():
        if not _SAFE_OPTION.fullmatch(option):
            raise _refusal(f"the option {option!r} is not on the list of safe options")
    for name, value in options.defines.items():
        if _READS_A_FILE.search(f"{name} {value}"):
            raise _refusal(f"the define {name!r} names a file")


def _require_own_sources(source: Path, options: BuildOptions, folder: Path) -> None:
    for path in (source, *options.include_dirs):
        _require_inside(path, folder)
    for file in (source, *included_files(source, options)):
        _require_inside(file, folder)
        text = text_of(file, source)
        for name in INCLUDE.findall(text):
            if "*/" in name:
                raise _refusal(f"{file.name} ends a comment inside the name of an include")
            # A compiler also looks in folders of its own, from which `..` could lead anywhere.
            if ".." in Path(name).parts and not (file.parent / name).is_file():
                raise _refusal(f"{file.name} includes {name!r}, which is not in the case's folder")
            for searched in (file.parent, source.parent, *options.include_dirs):
                _require_inside(searched / name, folder)
        if _READS_A_FILE.search(_SPLICE.sub("", _PLAIN_LINE.sub("", INCLUDE.sub("", text)))):
            raise _refusal(f"{file.name} names a file in some other way than a plain #include or #line")


def _require_inside(path: Path, folder: Path) -> None:
    if not path.resolve().is_relative_to(folder):
        raise _refusal(f"{path} is outside the case's folder")
    if path.resolve() != Path(normpath(path)):
        raise _refusal(f"{path} goes through a link")


def _refusal(cause: str) -> NotConfined:
    return NotConfined(f"{cause}. That is refused in a case from someone else.")
