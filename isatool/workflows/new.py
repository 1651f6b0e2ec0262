"""Writes a case for the user's own kernels."""

import os
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from isatool.apis.protocol import backend_of
from isatool.base.errors import InputError
from isatool.base.registry import api_of
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.interface import KernelInterface
from isatool.case.new.template import NewKernel, case_text
from isatool.case.side import options_for
from isatool.case.variant import Variant, read_variant
from isatool.engine.reflection import interface_of
from isatool.languages.protocol import front_end_of
from isatool.results.cases import NewCase
from isatool.results.finding import SideName
from isatool.worker.process import DEFAULT_DEADLINE


def new(
    left: str | Path,
    right: str | Path | None = None,
    *,
    options: BuildOptions | None = None,
    folder: str | Path = ".",
    timeout: float = DEFAULT_DEADLINE,
) -> NewCase:
    """The case is named after the first source. A file that is there already is never overwritten."""
    options = checked_options(options)
    home = Path(folder).resolve()
    named: dict[SideName, str | Path | None] = {"left": left, "right": right}
    sources = {side: Path(source) for side, source in named.items() if source is not None}
    for source in sources.values():
        api_of(source)
        if not source.is_file():
            raise InputError(f"There is no file {source}.")
    relative = replace(options, include_dirs=tuple(_from(home, each) for each in options.include_dirs))
    variants = {
        side: read_variant(source.resolve(), options_for(source, options.for_side(side)))
        for side, source in sources.items()
    }
    kernels = []
    for side, (variant, interface) in _reflected(variants, timeout).items():
        source = variant.path
        own = replace(relative.for_side(side), entry=variant.options.entry)
        code = front_end_of(source).in_glsl_terms(variant.whole_text)
        picks_size = backend_of(api_of(source)).PICKS_GROUP_SIZE
        kernels.append(NewKernel(side, _from(home, source), own, interface, code, picks_size))
    for number in count(1):
        path = Path(folder) / f"{Path(left).stem}{f'-{number}' if number > 1 else ''}.toml"
        text, notes = case_text(kernels, path.name)
        try:
            with path.open("x", encoding="utf-8") as case_file:
                case_file.write(text)
        except FileExistsError:
            continue
        break
    return NewCase(path=str(path), notes=notes)


def _reflected(
    variants: dict[SideName, Variant], timeout: float
) -> dict[SideName, tuple[Variant, KernelInterface]]:
    """`--entry` may be meant for one side, if the other has only one kernel."""
    found, errors = {}, {}
    for side, variant in variants.items():
        try:
            found[side] = variant, interface_of(variant, timeout)
        except InputError as error:
            errors[side] = error
    for side, first_error in errors.items():
        if not any(variant.options.entry for variant, _ in found.values()):
            raise first_error
        variant = read_variant(variants[side].path, replace(variants[side].options, entry=None))
        try:
            found[side] = variant, interface_of(variant, timeout)
        except InputError:
            raise first_error from None
    return {side: found[side] for side in variants}


def _from(folder: Path, path: Path) -> Path:
    """Makes the path relative, so that a case can move with its sources, if they share a folder."""
    path = path.resolve()
    return path if path.parts[:2] != folder.parts[:2] else Path(os.path.relpath(path, folder))
