"""Properties of the ratio, on made-up nests of loops."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.analysis.diff.ratio import Ratio, whole_ratio
from isatool.results.part import Part

WORK = st.dictionaries(st.sampled_from(["mad", "loaded byte", "stored byte"]), st.sampled_from([1, 4, 16]))


@st.composite
def programs(draw, trips=("counted", "short", "unknown")):
    parts = []
    for at in range(draw(st.integers(1, 6))):
        cycles = draw(st.integers(1, 50))
        parts.append(
            Part(
                depth=at and draw(st.integers(1, parts[-1].depth + 1)),
                passes=draw(st.sampled_from([1, 10, 100])) if at else 1,
                trips=draw(st.sampled_from(trips)) if at else "counted",
                step=draw(st.sampled_from([None, 1, 4])),
                resumes=draw(st.booleans()),
                work=draw(WORK),
                cycles_per_lane=(cycles, 2 * cycles, 3 * cycles),
                memory=draw(st.sampled_from([0, 40])),
            )
        )
    return parts


def total(parts):
    runs, cycles = [1], 0
    for part in parts:
        runs[part.depth + 1 :] = [runs[part.depth] * part.passes]
        cycles += runs[-1] * part.cycles_per_lane[0]
    return cycles


@given(programs(), st.sampled_from([1, 3]))
def test_a_program_that_is_slower_throughout_is_that_much_slower(parts, times):
    slower = [
        replace(each, cycles_per_lane=tuple(times * end for end in each.cycles_per_lane)) for each in parts
    ]
    ratio = whole_ratio(parts, slower, edited=True)
    assert (*ratio.core, ratio.worst[0]) == pytest.approx([times] * 4)
    assert (ratio.equal_work, ratio.savings, ratio.differences) == (True, [], [])
    assert (not ratio.assumptions) == all(each.trips == "counted" for each in parts)


@given(programs(["counted"]), programs(["counted"]))
def test_trip_counts_that_the_listings_show_are_never_scaled_away(left, right):
    ratio = whole_ratio(left, right, edited=True, launched_tile=1)
    # A count may be one out, which code that is unrolled on the other side then corrects.
    if isinstance(ratio, Ratio) and all(each.passes > 1 for each in (*left[1:], *right[1:])):
        assert ratio.core[0] == pytest.approx(total(right) / total(left), rel=0.12)


@given(programs(), programs(), st.booleans())
def test_any_two_programs_get_a_ratio_or_a_reason(left, right, edited):
    ratio = whole_ratio(left, right, edited=edited)
    if isinstance(ratio, Ratio):
        assert 0 < min(ratio.ends) <= min(ratio.core) <= max(ratio.core) <= max(ratio.ends)


@given(programs(), programs(), st.booleans(), st.sampled_from([0.5, 1, 4]))
def test_any_two_verified_programs_get_a_ratio_for_equal_work(left, right, edited, tile):
    ratio = whole_ratio(left, right, edited=edited, launched_tile=tile, verified=True)
    assert ratio.equal_work
    assert ratio.assumptions[0].kind == "results-agree"
    assert 0 < min(ratio.ends) <= min(ratio.core) <= max(ratio.core) <= max(ratio.ends)
