"""The side that is shrunk, as a case of its own whose source can be given any text."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from isatool.base.errors import CompileError
from isatool.base.progress import progress
from isatool.case.build_options import cl_words
from isatool.case.document import Document, LaunchTable, SideTable, Table, read_document, read_table
from isatool.case.export import export_case
from isatool.case.files import located
from isatool.case.interface import KernelInterface
from isatool.case.load import load_case
from isatool.case.model import Case, EditedFile, Side
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.emulation.case import emulate_case
from isatool.engine.launch import LaunchShape, launch_shape_before_building
from isatool.languages.protocol import front_end_of
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.shrink import STEM
from isatool.shrinking.flatten import flattened
from isatool.shrinking.layout import laid_out

_PREPROCESSOR_OPTIONS = ("-D", "-I", "-include")


@dataclass(frozen=True)
class Subject:
    """One side of a case, with its compiler. It is plain data, which a worker can be sent."""

    case: Case
    name: SideName
    toolchain: str
    target: str
    deadline: float

    @property
    def side(self) -> Side:
        return self.case.sides[self.name]

    def compiler(self) -> OfflineCompiler:
        return OfflineCompiler(variant_of(self.side), self.toolchain, self.target, self.deadline)

    def shape(self) -> LaunchShape:
        return launch_shape_before_building(self.case, self.name, self.deadline)

    def launched_listing(self) -> Listing:
        """Returns the listing with the workgroup that the case launches it in."""
        return self.shape().applied_to(self.compiler().compile())

    def emulated(self) -> Emulated | None:
        """Returns what `inspect` says of the side, or None if it is not emulated."""
        listings = {self.name: self.launched_listing()}
        return emulate_case(self.case, listings, deadline=self.deadline).get(self.name)

    def with_text(self, text: str) -> "Subject":
        return self.with_edits((EditedFile(located(self.side.source), text.encode()),))

    def with_edits(self, edits: tuple[EditedFile, ...]) -> "Subject":
        return self._changed(lambda each: replace(each, edits=edits))

    def without_required_width(self) -> "Subject":
        """Drops the option, and not an attribute in the source."""
        return self._changed(lambda each: replace(each, options=replace(each.options, simd=None)))

    def _changed(self, change: Callable[[Any], Any]) -> "Subject":
        """Changes the side and its launches. Kernels of other sources stay as they are."""
        side = self.side
        launches = tuple(change(each) if each.source == side.source else each for each in side.launches)
        case = replace(self.case, **{self.name: replace(change(side), launches=launches)})
        return Subject(case, self.name, self.toolchain, self.target, self.deadline)


def self_contained_text(subject: Subject) -> str:
    """Returns the source as one text that needs no define, no include and no `--spec`."""

    def diagnose(text: str) -> str:
        try:
            subject.with_text(text).compiler().compile()
        except CompileError as error:
            return str(error)
        return ""

    variant = variant_of(subject.side)
    with progress().step(f"Preprocessing {variant.path.name}"):
        text = flattened(variant, diagnose)
    if (front_end := front_end_of(variant.path)).fixes_launch_shape:
        interface = front_end.reflect(variant, subject.deadline)
        text = _specialised(text, interface) if interface else text
    return laid_out(text)


def _specialised(text: str, interface: KernelInterface) -> str:
    """Makes each constant's value its default, and writes the workgroup's size out."""
    for constant in (each for each in interface.spec_constants if each.overridden):
        declaration = rf"(\bconstant_id[\s=(]*{constant.id}[uU]?\s*\)[^=;]*=)[^;]*"
        text = re.sub(declaration, rf"\1 {str(constant.value).lower()}", text)
    for axis, size in zip("xyz", interface.workgroup_size or (), strict=False):
        if re.search(rf"\blocal_size_{axis}_id\b", text):
            given = rf"\blocal_size_{axis}(_id)?\s*=(?:[^,()]|\([^()]*\))*"
            text = re.sub(given, f"local_size_{axis} = {size}", text)
    return text


def isolated(subject: Subject, text: str, folder: Path, *, launched: bool) -> Subject:
    """Writes a case of that side alone, in which the text is the listed kernel, and loads it.

    A shrunk kernel computes something else, so no `expect` stays, and what it leaves unwritten is zero.
    """
    case, name, side = subject.case, subject.name, subject.side
    exported = export_case(case, folder, {name: subject.toolchain}, subject.target)
    document = read_document(exported)
    source = f"{STEM}{side.source.suffix}"
    table = _with_source(subject, read_table(getattr(document, name), SideTable, name), source, launched)
    table = replace(table, cpu_parameters={}, flops=None, bytes=None, arguments=_unchecked(table.arguments))
    document = replace(
        document, description="", cpu_parameters={}, flops=None, bytes=None, left=None, right=None
    )
    document.arguments = _unchecked(document.arguments)
    if not launched:
        document = Document(format=document.format, target=document.target)
        table = replace(table, parameters={}, arguments={}, recording=None, seed=0)
    exported.unlink()
    (folder / source).write_text(text, "utf-8")
    path = folder / f"{STEM}.toml"
    path.write_bytes(msgspec.toml.encode(replace(document, **{name: msgspec.to_builtins(table)})))
    loaded = replace(load_case(path), confined=case.confined)
    return Subject(loaded, name, subject.toolchain, subject.target, subject.deadline)


def _with_source(subject: Subject, table: SideTable, source: str, launched: bool) -> SideTable:
    side = subject.side
    written = table.launch if isinstance(table.launch, list) and launched else []
    launches = [read_table(each, LaunchTable, "launch") for each in written]
    is_listed = [(each.source, each.options) == (side.source, side.options) for each in side.launches]
    others = launched and not all(is_listed)
    size = subject.shape().group_size
    for launch, listed in zip(launches, is_listed, strict=False):
        if listed:
            launch.source, launch.defines, launch.spec = source if others else None, {}, {}
            # The size may have been the other side's.
            launch.group_size = launch.group_size or ([*size] if size else None)
    table = replace(table, launch=msgspec.to_builtins(launches) or {})
    if others:
        return table
    options = shlex.join(_without_preprocessing(cl_words(table.cl_options)))
    entry = side.options.entry
    return replace(
        table, source=source, entry=entry, defines={}, include_dirs=[], spec={}, cl_options=options
    )


def _without_preprocessing(words: list[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if before not in _PREPROCESSOR_OPTIONS and not word.startswith(_PREPROCESSOR_OPTIONS):
            yield word


def _unchecked(arguments: Table) -> Table:
    for entry in (each for each in arguments.values() if isinstance(each, dict)):
        if entry.pop("expect", None) is not None:
            entry["output"] = True
        if entry.get("output") and entry.keys().isdisjoint(["fill", "view"]):
            entry["fill"] = 0
    return arguments
