from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from tests.analysis.diff.kernels import (
    assert_well_formed,
    block_step,
    counted_loop,
    diffed,
    ids,
    results,
    step,
    steps,
)
from tests.analysis.snippets import (
    LANE_IDS,
    LOCAL,
    analysed,
    excerpt,
    findings,
    line,
    listing,
    load,
    program,
    use,
)

BLOCKS = [*counted_loop(*(each for turn in range(4) for each in block_step(turn))), *results()]


def per_lane(address):
    return [*counted_loop(*steps(4, surface=LOCAL, address=address)), *results()]


ROW_NUMBER = [line(f"shr(16) g52<1>UD g{LANE_IDS}<8,8,1>UD g1.3<0,1,0>UD")]


def test_the_other_side_proves_a_load_uniform():
    unproven = [*ROW_NUMBER, *per_lane(52)]
    assert "per-lane-uniform-load" not in findings(analysed(*unproven))
    diff = diffed(BLOCKS, unproven)
    assert "per-lane-uniform-load" in ids(diff, "right")
    assert all(load.uniform for load in diff.right.loads)


def test_an_address_made_of_lane_numbers_is_not_uniform_whatever_the_other_side_does():
    assert "per-lane-uniform-load" not in ids(diffed(BLOCKS, per_lane(LANE_IDS)), "right")


def test_a_narrower_side_proves_nothing():
    narrow = (
        listing(*BLOCKS).replace("SIMD16 shader", "SIMD8 shader").replace("(16)", "(8)").replace("1H", "1Q")
    )
    diff = diff_programs(analyse_as_stated(program(narrow)), analysed(*ROW_NUMBER, *per_lane(52)))
    assert diff.gap.left_work == diff.gap.right_work
    assert not any(load.uniform for load in diff.right.loads)


def test_only_the_loads_whose_counterparts_are_blocks_are_proven():
    mixed = counted_loop(*block_step(0), *block_step(1), *step(2, LOCAL, 52), *step(3, LOCAL, 52))
    diff = diffed([*ROW_NUMBER, *mixed, *results()], [*ROW_NUMBER, *per_lane(52)])
    assert [load.uniform for load in diff.right.loads] == [True, True, None, None]


def test_a_finding_that_both_sides_share_is_left_out():
    body = [*counted_loop(*steps(4)), *results()]
    diff = diffed(body, [line("mov(16) g100<1>UD 0x00000001UD"), *body])
    assert diff.left.findings
    assert not diff.findings
    assert diff.conclusion.kind == "too-close"


def test_the_side_that_fell_further_back_has_the_scheduler_finding():
    body = per_lane(LANE_IDS)
    diff = diff_programs(analysed(*body, mode="none"), analysed(*body, mode="lifo"))
    assert [(finding.id, finding.side) for finding in diff.findings] == [("fallback-scheduler", "right")]


def test_overlapping_causes_are_credited_once():
    late = [step(turn) for turn in range(4)]
    early = [each for part in late for each in part[:2]] + [each for part in late for each in part[2:]]
    left = [*counted_loop(*early), *results()]
    one, two = (
        diffed(left, [*counted_loop(*steps(4)), *results()], mode=mode) for mode in ("top-down", "lifo")
    )
    assert_well_formed(two)
    assert two.gap.ratio[1] > 1.1
    assert set(ids(two, "right")) == {*ids(one, "right"), "fallback-scheduler"}
    assert all(finding.gap_share[0] > 0 for finding in two.findings)
    assert two.findings[0].gap_share[1] < one.findings[0].gap_share[1]


def test_excerpts_are_put_by_what_they_show():
    address, read, *mads = block_step()
    waiting = excerpt(*step(0, LOCAL, 52)[1:])
    diff = diff_programs(waiting, excerpt(address, read, "...", *mads))
    assert diff.gap is None
    assert ids(diff, "left") == ["exposed-load-latency", "per-lane-uniform-load"]
    assert not ids(diff, "right")
    assert diff.conclusion.no_ratio.kind == "two-excerpts"
    assert (diff.right.observed[0].kind, diff.right.observed[0].count) == ("block-load-read-after-gap", 4)


def test_a_block_load_without_broadcast_mads_proves_nothing_in_an_excerpt():
    waiting = excerpt(*step(0, LOCAL, 52)[1:])
    diff = diff_programs(waiting, excerpt(*block_step()[:2], "...", *step()[2:]))
    assert ids(diff, "left") == ["exposed-load-latency"]


def test_a_longer_excerpt_of_the_same_code_is_no_worse():
    short, long = (excerpt(*[load(20, LANE_IDS), *use(20)] * times) for times in (4, 12))
    assert short.result.findings
    assert not diff_programs(short, long).findings
