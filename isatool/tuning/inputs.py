"""Other inputs than those that a search has seen: fresh ones, and a program's other recorded launches."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.contents import Contents, initial_contents
from isatool.case.document import read_document
from isatool.case.load import load_case
from isatool.case.model import Case, DataFile, RandomFill, Side
from isatool.case.storage import encoded
from isatool.case.tolerance import jittered_inputs

_OTHER_SEED = 0x9E3779B9
# Recorded floats keep their signs, their zeros and their masks, on which a kernel may rely.
_MOVED_SHARE = 0.25


def fresh_inputs(side: Side, bound: set[str]) -> Contents | None:
    """Returns None if nothing can be varied."""
    other = _reseeded(side)
    inputs = initial_contents(other)
    if moved := _moved(side, inputs, bound):
        return initial_contents(other, given=moved)
    return None if other == side else inputs


def with_fresh_inputs(side: Side, folder: Path) -> Side | None:
    """Gives `fresh_inputs` as a side, whose new files are in the folder. No recorded output fits it."""
    other = _reseeded(side)
    arrays = other.arrays
    if any(each.files for each in arrays.values()):
        moved = _moved(side, initial_contents(other), {name for name in arrays if not side.views_of(name)})
        for number, (name, values) in enumerate(moved.items()):
            encoded(values, arrays[name].type).tofile(file := folder / f"{number}.bin")
            arrays[name] = replace(arrays[name], fill=DataFile(file))
    if arrays == side.arrays:
        return None
    recorded = {
        name: replace(each, expect=None) for name, each in arrays.items() if isinstance(each.expect, DataFile)
    }
    return replace(side, arguments=side.arguments | arrays | recorded)


def _reseeded(side: Side) -> Side:
    random = {
        name: replace(array, fill=replace(array.fill, seed=array.fill.seed + _OTHER_SEED))
        for name, array in side.arrays.items()
        if isinstance(array.fill, RandomFill)
    }
    return replace(side, arguments=side.arguments | random)


def _moved(side: Side, inputs: Contents, bound: set[str]) -> Contents:
    """Returns other floats for the fills that come from files. Integers may be indices, so they stay."""
    arrays = side.arrays
    from_files = {
        name: values
        for name, values in inputs.items()
        if isinstance(arrays[side.allocation_of(name)].fill, DataFile)
    }
    return jittered_inputs(side, from_files, bound, _OTHER_SEED, _MOVED_SHARE)


def other_launches(case: Case, side: Side) -> list[Case]:
    """Returns the recorded cases beside this one that run the same kernel."""
    found = []
    for path in sorted(case.path.parent.glob("*.toml")) if side.recording else ():
        with suppress(InputError):
            document = read_document(path)
            tables = [each for each in (document.left, document.right) if each]
            sources = [(path.parent / str(each.get("source"))).resolve() for each in tables]
            if path != case.path and document.recording and sources == [side.source.resolve()]:
                found.append(load_case(path, case.overrides))
    return [each for each in found if only_side(each).options.entry == side.options.entry]


def only_side(case: Case) -> Side:
    (side,) = case.sides.values()
    return side
