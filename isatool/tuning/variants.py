"""Cases that have an edited side."""

from collections.abc import Callable

from msgspec.structs import replace

from isatool.case.binding import group_size_of
from isatool.case.model import Case, Side
from isatool.case.steps import Size
from isatool.results.finding import SideName
from isatool.tuning.edits.protocol import Draft, applied
from isatool.tuning.lab import Recipe


def with_group_sizes(side: Side, sizes: list[Size | None]) -> Side:
    launches = zip(side.launches, sizes, strict=True)
    return replace(
        side, launches=tuple(replace(each, group_size=each.group_size or size) for each, size in launches)
    )


def with_own_group_sizes(case: Case, fixed: Callable[[SideName, int], Size | None]) -> Case:
    """No side then depends on the other, whose size an edit may change. `fixed` is what kernels require."""

    def own(name: SideName, side: Side) -> Side:
        launches = range(len(side.launches))
        return with_group_sizes(
            side, [None if fixed(name, at) else group_size_of(case, name, at, fixed) for at in launches]
        )

    return replace(case, **{name: own(name, side) for name, side in case.sides.items()})


def holds_at_any_size(recipe: Recipe) -> bool:
    return not any(each.fits_one_size for each in recipe.edits)


def beside_original(case: Case, name: SideName, draft: Draft, recipe: Recipe) -> Case:
    """Returns a case with the original on the left, and the variant on the right."""

    def paired(sized: Case, side: Side) -> Case:
        document = replace(sized.document, independent=False)
        edited = applied(Draft(side, draft.interface), recipe.edits)
        return replace(
            sized, left=side, right=edited, parameters=side.parameters, document=document, on_cpu=None
        )

    small = case.on_cpu if holds_at_any_size(recipe) else None
    if small is None:
        return paired(case, draft.side)
    side = with_group_sizes(small.sides[name], [each.group_size for each in draft.side.launches])
    return replace(paired(case, draft.side), on_cpu=paired(small, side))
