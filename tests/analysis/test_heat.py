"""Which code is hot."""

import pytest

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.read import read_programs
from tests.analysis.diff.kernels import counted_loop, staging
from tests.analysis.snippets import COUNTER, LANE_IDS, add, analysed, line, load, loop, mad, phases


def mads(count):
    return [mad(20, 22, 24)] * count


def by_hand(first, update, test):
    """A loop at whose end the counter is updated and tested."""
    return [
        line(f"mov(16) g{COUNTER}<1>D {first}"),
        "LABEL0:",
        line(update.format(f"g{COUNTER}<1>D g{COUNTER}<8,8,1>D")),
        line(test.format(f"null<1>D g{COUNTER}<8,8,1>D")),
        line("(+f0.0) while(16) JIP: LABEL0"),
    ]


LANE, ARGUMENT = f"g{LANE_IDS}<8,8,1>D", "g1<0,1,0>D"


@pytest.mark.parametrize(
    ("first", "update", "test", "passes"),
    [
        ("0D", "add(16) {} 4D", "cmp.l.f0.0(16) {} 64D", 16),
        ("5D", "add(16) {} 0xffffffffUD", "cmp.nz.f0.0(16) {} 0D", 5),
        (LANE, "add(16) {} 256D", "cmp.l.f0.0(16) {} 400D", 2),
        ("128D", "shr(16) {} 1D", "cmp.g.f0.0(16) {} 0D", 8),
        ("0D", "add(16) {} 1D", f"cmp.l.f0.0(16) {{}} {ARGUMENT}", None),
        (ARGUMENT, "add(16) {} 1D", "cmp.l.f0.0(16) {} 0D", None),
        (ARGUMENT, "add(16) {} 1D", "cmp.nz.f0.0(16) {} 1D", None),
        (ARGUMENT, "add(16) {} -1D", "cmp.g.f0.0(16) {} 3D", None),
    ],
)
def test_passes(first, update, test, passes):
    (counter,) = analysed(*by_hand(first, update, test)).counters.values()
    assert counter.passes == passes


def test_a_comparison_that_does_not_end_the_loop_gives_no_count():
    body = [add(8, 8, "1D"), line("cmp.l.f1.0(16) null<1>D g8<8,8,1>D 2D")]
    analysis = analysed(line("mov(16) g8<1>D 0D"), *loop(*body, until=LANE_IDS))
    assert not analysis.counters


def test_the_hot_loop_is_the_heaviest_and_not_the_first_or_the_deepest():
    analysis = analysed(*loop(add(12, 12), label=4), *loop(*loop(add(10, 10), label=2), *mads(60)))
    assert analysis.hot == analysis.flow.loops[1]


@pytest.mark.parametrize(("passes", "hot"), [(2, 0), (64, 1), (None, 1)])
def test_a_small_loop_outweighs_a_large_one_by_its_passes(passes, hot):
    analysis = analysed(*counted_loop(*mads(40), passes=4), *counted_loop(*mads(8), passes=passes, label=1))
    assert analysis.hot == analysis.flow.loops[hot]


@pytest.mark.parametrize(("passes", "depth"), [(2, 0), (None, 1)])
def test_the_code_outside_loops_can_be_the_hot_code(passes, depth):
    assert analysed(*counted_loop(*mads(8), passes=passes), *mads(100)).hot.depth == depth


def test_a_loop_that_only_fills_local_memory_runs_once():
    division = line("mul(16) g8<1>F g8<8,8,1>F 0x3d4ccccdF"), line(f"mov(16) g{LANE_IDS}<1>D g8<8,8,1>F")
    assert analysed(*loop(*division, *staging()), *mads(25)).hot.depth == 0
    assert analysed(*loop(*staging(), *mads(1)), *mads(25)).hot.depth == 1


def test_a_waterfall_loop_runs_once():
    assert analysed(*loop(load(22, LANE_IDS), until=LANE_IDS), *mads(25)).hot.depth == 0
    assert analysed(*loop(load(22, LANE_IDS), *mads(1), until=LANE_IDS), *mads(25)).hot.depth == 1


def test_a_loop_that_starts_a_bulk_copy_does_not_outweigh_the_code_around_it():
    def hot(*inside):
        body = ["UTMALDG.1D [UR16], [UR6]", *inside, "@P0 BRA 0x0", *["FFMA R2, R3, R4, R2"] * 20, "EXIT"]
        text = "".join(f"/*{16 * at:04x}*/ {line} ;\n" for at, line in enumerate(body))
        (program,) = read_programs(f"Function : copy\n{text}", "sm_90")
        return analyse_as_stated(program)

    assert (hot().hot.depth, phases(hot())) == (0, [([("message", 1), ("mad", 20)], 1)])
    assert hot("FFMA R5, R3, R4, R5").hot.depth == 1


@pytest.mark.parametrize(("passes", "guessed"), [([None], False), ([128, 64], False), ([128, None], True)])
def test_a_hot_loop_that_is_chosen_by_a_guess_says_so(passes, guessed):
    loops = [
        each for at, count in enumerate(passes) for each in counted_loop(*mads(8), passes=count, label=at)
    ]
    assert bool(analysed(*loops).result.estimated.hot_loop.guesses) == guessed
