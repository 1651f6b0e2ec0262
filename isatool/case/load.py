"""From a bundled name or a path to a case."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import is_source
from isatool.base.spelling import suggestion
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.bundled import bundled_cases
from isatool.case.c_tokens import without_comments
from isatool.case.confine import NotConfined, require_confined
from isatool.case.document import Document, read_document
from isatool.case.model import Case, Side
from isatool.case.recorded_data import require_intact
from isatool.case.side import read_parameters, read_side
from isatool.case.variant import read_variant
from isatool.results.finding import SIDES, SideName, opposite
from isatool.results.recording import RECORDING_FILE


def load_case(
    case: str | os.PathLike[str], overrides: BuildOptions | None = None, *, confined: bool = False
) -> Case:
    """`confined` is for an untrusted case, which may then use nothing outside its own folder."""
    case = os.fspath(case)
    path = _find(case)
    overrides = checked_options(overrides)
    try:
        document = read_document(path)
        if confined:
            require_confined(_resolve(document, path, BuildOptions(), confined, on_cpu=False))
        loaded = _resolve(document, path, overrides, confined, on_cpu=False)
        for side in loaded.sides.values():
            require_intact(side)
        return loaded
    except InputError as error:
        kind = NotConfined if isinstance(error, NotConfined) else InputError
        raise kind(f"{case}: {error}") from None


def bare_case(left: str | Path, right: str | Path, overrides: BuildOptions | None = None) -> Case:
    """Makes a case of two sources. It can be compiled, but not run."""
    for source in (left, right):
        if not Path(source).is_file():
            raise InputError(f"There is no file {source}.")
    tables = [{"source": str(Path(source).resolve())} for source in (left, right)]
    overrides = checked_options(overrides)
    if entry := overrides.entry:
        named = [_may_define(Path(source), entry, overrides) for source in (left, right)]
        # The other side's one kernel may have any name.
        if named.count(True) == 1:
            tables[named.index(True)]["entry"] = entry
            overrides = replace(overrides, entry=None)
    document = Document(format=1, left=tables[0], right=tables[1])
    path = Path(left).absolute().with_suffix(".toml")
    return _resolve(document, path, overrides, confined=False, on_cpu=False)


def _may_define(source: Path, name: str, options: BuildOptions) -> bool:
    """False only if the name is nowhere in the code, and no macro can paste it together."""
    variant = read_variant(source, replace(options, defines={}))
    if not variant.whole_text:
        return name.encode() in variant.content
    text = "\n".join([without_comments(variant.whole_text), *options.defines.values(), options.cl_options])
    return bool(re.search(rf"\b{re.escape(name)}\b|##", text))


def mirrored(case: Case, side: SideName) -> Case:
    """Returns the case with that side on both the left and the right."""
    if side not in case.sides:
        raise InputError(f"{case.name} has no {side} side.")
    table = getattr(case.document, side)
    document = replace(case.document, left=table, right=table)
    return _resolve(document, case.path, case.overrides, case.confined, on_cpu=False)


def other_side(case: Case, side: SideName) -> tuple[Case, SideName] | None:
    return next(((case, name) for name in case.sides if name != side), None)


def with_reference(
    case: Case, name: SideName, reference: tuple[Case, SideName] | None, at: SideName | None = None
) -> Case:
    """Keeps one side, or moves it to `at`, and puts a side of any case, or none, opposite it."""

    def side_of(owner: Case, name: SideName, on_cpu: bool) -> Side:
        return (owner.on_cpu if on_cpu and owner.on_cpu else owner).sides[name]

    def sides(on_cpu: bool) -> dict[str, Side | None]:
        other = opposite(at or name)
        return {at or name: side_of(case, name, on_cpu), other: reference and side_of(*reference, on_cpu)}

    return replace(case, **sides(False), on_cpu=case.on_cpu and replace(case.on_cpu, **sides(True)))


def with_overrides(case: Case, overrides: BuildOptions) -> Case:
    return _resolve(case.document, case.path, overrides, case.confined, on_cpu=False)


def _find(case: str | Path) -> Path:
    path = Path(case)
    if path.is_file():
        if is_source(path):
            raise InputError(f"{case} is a source, and running it needs a case. `isatool new` writes one.")
        return path.resolve()
    bundled = bundled_cases()
    if str(case) in bundled:
        return bundled[str(case)]
    if os.path.isfile(path / RECORDING_FILE):  # noqa: PTH113 (Path raises for a name that is too long)
        raise InputError(
            f"{case} is a recording. Name one of the .toml cases in it, which `isatool inspect` ranks."
        )
    nearby = [str(other) for other in path.parent.glob("*.toml")]
    hint = suggestion(str(case), [*nearby, *bundled])
    raise InputError(f"{case} is neither a case file nor a bundled case. {hint}")


def _resolve(document: Document, path: Path, overrides: BuildOptions, confined: bool, on_cpu: bool) -> Case:
    if document.left is None and document.right is None:
        raise InputError("there is no side. Add [left] or [right], with a `source`.")
    for name in overrides.defines:
        if (side := name.partition(":")[0]) in SIDES and ":" in name and getattr(document, side) is None:
            raise InputError(f"-D {name}: there is no {side} side.")
    changes = {**(document.cpu_parameters if on_cpu else {}), **overrides.defines}
    parameters = read_parameters(document.parameters, changes)
    left, right = (
        None if table is None else read_side(name, table, document, path.parent, overrides, on_cpu)
        for name, table in (("left", document.left), ("right", document.right))
    )
    if document.independent:
        sides = [(name, side) for name, side in zip(SIDES, (left, right), strict=True) if side]
        parameters = {
            f"{name}:{key}": value for name, side in sides for key, value in side.parameters.items()
        }
    tables = filter(None, (document.left, document.right))
    has_cpu_variant = (
        document.cpu_parameters or any("cpu_parameters" in each for each in tables)
    ) and not on_cpu
    return Case(
        name=path.stem,
        path=path,
        description=document.description,
        target=document.target,
        parameters=parameters,
        left=left,
        right=right,
        document=document,
        overrides=overrides,
        confined=confined,
        on_cpu=_resolve(document, path, overrides, confined, on_cpu=True) if has_cpu_variant else None,
    )
