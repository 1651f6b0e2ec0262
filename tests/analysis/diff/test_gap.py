"""How far the ratio ranges, when a side is named slower, and what is said to be behind it."""

from unittest import mock

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from isatool.results.diff import Excess
from tests.analysis.diff.kernels import assert_mirrored, counted_loop, diffed, results, step, steps
from tests.analysis.snippets import (
    GLOBAL,
    LANE_IDS,
    LOCAL,
    add,
    analysed,
    line,
    listing,
    load,
    mad,
    program,
    store,
    use,
)

MADS = [mad(60 + 2 * (turn % 8), 10, 118) for turn in range(32)]
MOVES = [line("mov(16) g100<1>F g102<8,8,1>F")] * 32


def copying(surface, *more, label=0):
    copy = load(20, LANE_IDS, surface, 1), store(LANE_IDS, 20, GLOBAL), add(LANE_IDS, LANE_IDS, "64D")
    return counted_loop(*copy, *more, label=label)


def behind(slow, fast):
    """The excesses, whatever the findings explain."""
    with mock.patch("isatool.analysis.diff.programs.differing_findings", return_value=[]):
        return diff_programs(fast, slow).conclusion.excesses


def test_a_gap_in_a_stream_closes_when_memory_binds():
    diff = diffed(copying(GLOBAL), copying(GLOBAL, *MOVES))
    assert diff.gap.ratio[0] == 1 < 1.5 < diff.gap.ratio[1]
    assert diff.gap.slower is None
    assert diff.conclusion.kind == "slower-in-cache"


def test_a_gap_that_is_larger_than_memory_can_hide_stays():
    assert diffed(copying(GLOBAL), copying(GLOBAL, *MOVES * 4)).gap.slower == "right"


def test_a_load_that_one_side_shows_to_be_shared_is_no_gap_in_memory():
    def reading(address):
        return [line(f"mov(16) g52<1>UD {address}"), *counted_loop(*steps(2, address=52))]

    assert diffed(reading("g1<0,1,0>UD"), reading("g8<8,8,1>UD")).gap.ratio == (1, 1)


def test_a_few_percent_name_no_side():
    diff = diffed(counted_loop(*MADS), counted_loop(*MADS, *MOVES[:2]))
    assert diff.gap.ratio[0] > 1.05
    assert diff.gap.slower is None


def test_each_loop_of_unknown_length_widens_the_range():
    def two_loops(first, second, passes=None):
        reads = counted_loop(*steps(1, surface=LOCAL), *second, passes=passes, label=1)
        return [*counted_loop(*MADS * 2, *first), *reads, *results()]

    left, right = two_loops([], MOVES * 3), two_loops(MOVES, [])
    diff = diffed(left, right)
    assert diff.gap.ratio[0] < 1 < diff.gap.ratio[1]
    assert_mirrored(diff, diffed(right, left))
    assert diffed(two_loops([], MOVES * 3, passes=2), two_loops(MOVES, [], passes=2)).gap.slower == "right"


def test_more_instructions_are_named_with_their_role():
    conclusion = diffed(counted_loop(*MADS), counted_loop(*MADS, *MOVES)).conclusion
    assert conclusion.excesses == [Excess("operations", "right", 67, 35, "moves")]


def test_more_messages_are_named():
    singles = [load(20 + 2 * part, LANE_IDS, GLOBAL + part, 1) for part in range(4)]
    apart = [each for single, product in zip(singles, use(20), strict=True) for each in (single, product)]
    slow = analysed(*counted_loop(*apart))
    fast = analysed(*counted_loop(load(20, LANE_IDS, GLOBAL), *use(20)))
    assert Excess("messages", "right", 4, 1) in behind(slow, fast)


def test_fewer_loads_in_flight_are_named():
    late = [step(turn) for turn in range(4)]
    early = [each for part in late for each in part[:2]] + [each for part in late for each in part[2:]]
    assert Excess("loads-in-flight", "right", 1, 4) in behind(
        analysed(*counted_loop(*steps(1))), analysed(*counted_loop(*early))
    )


def test_fewer_threads_and_fewer_lanes_are_named():
    chase = counted_loop(load(10, 10, components=1))
    crowded = program(listing(*chase))
    crowded.register_limit = 256
    (finding,) = diff_programs(analysed(*chase), analyse_as_stated(crowded)).findings
    assert (finding.id, finding.side) == ("low-occupancy", "right")
    narrow = program(listing(*chase))
    narrow.simd_width = 8
    for each in narrow.instructions:
        each.width = min(each.width, 8)
        each.message = each.message and each.message._replace(lanes=8)
    assert (
        Excess("simd-width", "right", 8, 16)
        in diff_programs(analysed(*chase), analyse_as_stated(narrow)).conclusion.excesses
    )
