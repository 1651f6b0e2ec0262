"""What must hold for any program, whatever its loops, branches and gaps."""

from hypothesis import given
from hypothesis import strategies as st

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.read import read_programs
from tests.analysis.snippets import (
    COUNTER,
    GLOBAL,
    LANE_IDS,
    LOCAL,
    add,
    analysed,
    branch,
    constant,
    listing,
    load,
    loop,
    mad,
    store,
)

REGISTERS = st.sampled_from([LANE_IDS, COUNTER, 10, 12, 20, 22, 28])
SURFACES = st.sampled_from([GLOBAL, LOCAL])
INSTRUCTIONS = st.one_of(
    st.builds(constant, REGISTERS),
    st.builds(add, REGISTERS, REGISTERS, REGISTERS, st.sampled_from(["", "(+f0.0)"])),
    st.builds(mad, REGISTERS, REGISTERS, REGISTERS),
    st.builds(load, REGISTERS, REGISTERS, SURFACES, st.sampled_from([1, 4])),
    st.builds(store, REGISTERS, REGISTERS, SURFACES),
)


@st.composite
def bodies(draw, depth=0, label=100):
    body = []
    for part in range(draw(st.integers(1, 3))):
        body += draw(st.lists(INSTRUCTIONS, max_size=6))
        own = 10 * (label + part)
        shape = draw(st.sampled_from(["plain", "loop", "branch"])) if depth < 2 else "plain"
        if shape == "loop":
            body += loop(*draw(bodies(depth + 1, own + 3)), until=draw(REGISTERS), label=10 * own)
        elif shape == "branch":
            body += branch(draw(REGISTERS), draw(bodies(depth + 1, own + 3)), label=10 * own)
    return body


@given(bodies())
def test_the_figures_agree_with_one_another(body):
    result = analysed(*body, mode="lifo").result
    hot = result.estimated.hot_loop
    assert sum(getattr(hot.mix, role) for role in hot.mix.__struct_fields__) == len(hot.timeline.lines)
    assert hot.timeline.issue == sorted(hot.timeline.issue)
    assert hot.cycles_per_lane_range[0] <= hot.cycles_per_lane <= hot.cycles_per_lane_range[1]
    for bound in hot.bounds.values():
        assert bound[0] <= hot.cycles_per_lane_range[0]
        assert bound[1] <= hot.cycles_per_lane_range[1]
    for what_if in hot.what_if:
        assert what_if.cycles_per_lane[1] <= hot.cycles_per_lane_range[1]
        assert what_if.max_live_registers <= result.estimated.register_limit
    for finding in result.findings:
        assert 0 <= finding.cost[0] <= finding.cost[1] <= 1
        assert set(finding.lines) <= set(result.lines)


@given(bodies(), st.data())
def test_nothing_is_concluded_across_a_gap(body, data):
    body.insert(data.draw(st.integers(0, len(body))), add(90, 90))
    text = listing(*body).replace(add(90, 90), "...")
    gap = text.split("\n").index("...") + 1
    for program in read_programs(text):
        result = analyse_as_stated(program).result
        assert result.estimated.cycles is result.estimated.hot_loop is result.live_registers is None
        assert all(each.cost is None for each in result.findings)
        assert all((each.line < gap) == (each.first_use < gap) for each in result.loads if each.first_use)
