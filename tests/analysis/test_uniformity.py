import pytest

from tests.analysis.snippets import (
    COUNTER,
    GLOBAL,
    LANE_IDS,
    add,
    analysed,
    branch,
    compare,
    constant,
    excerpt,
    line,
    load,
    loop,
)

LOAD = load(20, 10)
LEAVE = line("break(16) JIP: LABEL11 UIP: LABEL1")

PROVEN = {
    "constant": [constant(10, 64), LOAD],
    "broadcast input": [line("mov(16) g10<1>UD g1.2<0,1,0>UD"), LOAD],
    "one lane's value, broadcast": [line(f"mov(16) g10<1>UD g{LANE_IDS}.3<0,1,0>UD"), LOAD],
    "loop counter": loop(add(10, COUNTER), LOAD),
    "counter of a loop that lanes leave one by one": loop(add(10, COUNTER), LOAD, until=LANE_IDS),
    "counter after a loop that all leave together": [*loop(), add(10, COUNTER), LOAD],
    "uniform choice": [constant(12), *branch(12, [constant(10, 1)], [constant(10, 2)]), LOAD],
    "within a divergent arm": branch(LANE_IDS, [constant(10, 1), LOAD]),
    "untouched by a divergent arm": [constant(10), *branch(LANE_IDS, [constant(12)]), LOAD],
    "uniform predicate": [constant(10), compare(10), constant(10, 4, "(+f0.0)"), LOAD],
    "loaded from a uniform address": [constant(12), load(10, 12, GLOBAL, 1), LOAD],
}
NOT_PROVEN = {
    "lane id": [add(10, LANE_IDS), LOAD],
    "unknown input": [LOAD],
    "scalars read as a vector": [line("mov(16) g10<1>UD g1<8,8,1>UD"), LOAD],
    "halves of two values": [
        line("mov(8) g10<1>UD 0x00000001UD", "align1 1Q"),
        line("mov(8) g11<1>UD 0x00000002UD", "align1 2Q"),
        LOAD,
    ],
    "two whole vectors, straddled": [constant(9, 1), constant(11, 2), LOAD],
    "dwords read as words": [constant(12, 1), line("mov(16) g10<1>UD g12<16,16,1>UW"), LOAD],
    "divergent choice": [*branch(LANE_IDS, [constant(10, 1)], [constant(10, 2)]), LOAD],
    "changed in a divergent arm": [constant(10), *branch(LANE_IDS, [constant(10, 1)]), LOAD],
    "changed in a divergent else": [constant(10), *branch(LANE_IDS, [constant(12)], [add(10, 10)]), LOAD],
    "divergent predicate": [constant(10), compare(LANE_IDS), constant(10, 4, "(+f0.0)"), LOAD],
    "counter after a divergent loop": [*loop(until=LANE_IDS), add(10, COUNTER), LOAD],
    "counter after a break in a divergent arm": [*loop(*branch(LANE_IDS, [LEAVE])), add(10, COUNTER), LOAD],
    "stepped by some lanes only": [constant(10), *loop(*branch(LANE_IDS, [add(10, 10), LOAD]))],
    "varies from the second pass on": [constant(10), *loop(LOAD, add(10, 10, LANE_IDS))],
    "loaded from a varying address": [load(10, LANE_IDS, GLOBAL, 1), LOAD],
    "divergence caused by divergence": [
        constant(10),
        constant(12),
        *branch(LANE_IDS, [constant(12, 1)]),
        *branch(12, [constant(10, 1)], label=20),
        LOAD,
    ],
}


@pytest.mark.parametrize("name", PROVEN)
def test_proven(name):
    assert analysed(*PROVEN[name]).result.loads[-1].uniform is True


@pytest.mark.parametrize("name", NOT_PROVEN)
def test_not_proven(name):
    assert analysed(*NOT_PROVEN[name]).result.loads[-1].uniform is None


def test_nothing_is_proven_across_a_gap():
    assert excerpt(constant(10), LOAD).loads[0].uniform is True
    assert excerpt(constant(10), "...", LOAD).loads[0].uniform is None
