"""Recognises a loop that the other compiler has unrolled completely."""

from isatool.analysis.work import UNITS, Work, contradicted, total_work


def unrolled_passes(around: Work, loops: list[Work], flat: Work) -> int | None:
    """The number of passes of `loops` that, with the code `around` them, make up the work of `flat`.

    With no work around the loops, any unrolling of the outer loop would fit as well, so nothing is proven.
    """
    inside = total_work([(loop, 1) for loop in loops])
    if not around:
        return None
    for unit in UNITS:
        if unit in inside:
            passes = (flat.get(unit, 0) - around.get(unit, 0)) / inside[unit]
            if passes >= 2 and passes.is_integer():
                rolled = total_work([(around, 1), (inside, passes)])
                if not contradicted(rolled, flat, 1):
                    return int(passes)
    return None
