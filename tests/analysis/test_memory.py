"""The bound that memory sets when the caches miss."""

import pytest

from isatool.isa.machines import MACHINES
from tests.analysis.snippets import (
    COUNTER,
    GLOBAL,
    LANE_IDS,
    LOCAL,
    analysed,
    line,
    load,
    loop,
    mad,
    store,
    walk,
)

STREAM = load(20, LANE_IDS, GLOBAL, 1)
TILE = load(30, LANE_IDS, LOCAL)


def times_the_tile(data):
    return [mad(60 + 2 * part, data, 30 + 2 * part) for part in range(4)]


@pytest.mark.parametrize(
    ("body", "moved"),
    [
        ([STREAM, store(LANE_IDS, 20)], 8),
        ([load(20, LANE_IDS, GLOBAL)], 16),
        ([TILE, store(LANE_IDS, 30, LOCAL)], 0),
        ([load(20, COUNTER, GLOBAL)], 0),
        ([STREAM, TILE, *times_the_tile(20)], 0),
        ([STREAM, TILE, line("mov(16) g40<1>F g20<8,8,1>F"), *times_the_tile(40)], 0),
        ([STREAM, TILE, *times_the_tile(20)[:1]], 4),
        ([STREAM, *[mad(62, 20, 60, target=60)] * 8], 4),
    ],
    ids=["copy", "vector", "local", "uniform", "tile", "copied tile", "dot product", "polynomial"],
)
def test_the_bytes_that_memory_moves_for_a_lane(body, moved):
    machine = MACHINES["gen12"]
    for_an_eu = machine.chip.memory.bytes_per_cycle / machine.chip.cores / machine.core_eus
    assert analysed(*walk(*body)).memory * for_an_eu == pytest.approx(moved)


def test_what_a_loop_loads_in_every_pass_stays_in_a_cache():
    assert analysed(*loop(STREAM)).memory == 0 < analysed(*walk(STREAM)).memory


def test_it_is_the_upper_end_of_the_range():
    hot = analysed(*walk(STREAM, store(LANE_IDS, 20))).result.estimated.hot_loop
    assert hot.bounds["memory"] == (0, hot.cycles_per_lane_range[1])
    assert hot.cycles_per_lane < hot.bounds["memory"][1]
    assert not hot.binding_holds


def test_little_may_be_won_where_it_binds():
    def wins(surface):
        body = [each for _ in range(4) for each in (load(20, LANE_IDS, surface, 1), mad(60, 20, 72))]
        result = analysed(*walk(*body)).result
        return next(
            each.cost for each in result.findings if each.id == "exposed-load-latency"
        ), result.estimated.hot_loop.what_if[0].win

    assert all(least < 0.05 < most for least, most in wins(GLOBAL))
    assert all(least > 0.05 for least, _ in wins(LOCAL))
