"""The new order is checked by running it, and by counting its live values afresh."""

from hypothesis import given
from hypothesis import strategies as st

from isatool.analysis.model.reschedule import reschedule
from isatool.isa.model import Access, Kind, RegisterFile
from tests.analysis.snippets import GLOBAL, LOCAL, add, analysed, compare, constant, load, mad, store

REGISTERS = st.sampled_from(range(10, 26, 2))
SURFACES = st.sampled_from([GLOBAL, GLOBAL + 1, LOCAL])
BODIES = st.lists(
    st.one_of(
        st.builds(mad, REGISTERS, REGISTERS, REGISTERS, REGISTERS),
        st.builds(add, REGISTERS, REGISTERS),
        st.builds(add, REGISTERS, REGISTERS, predicate=st.just("(+f0.0)")),
        st.builds(compare, REGISTERS),
        st.builds(load, REGISTERS, REGISTERS, SURFACES, st.just(1)),
        st.builds(store, REGISTERS, REGISTERS, SURFACES),
    ),
    min_size=10,
    max_size=50,
)


def new_order(body, spare):
    analysis = analysed(*[constant(each) for each in range(10, 26, 2)], *body)
    budget = max(analysis.live) + spare
    return (
        analysis,
        budget,
        reschedule(analysis, analysis.hot, analysis.model.timings, analysis.live, {}, budget),
    )


def general_sources(instructions):
    """For each instruction, the (writer, register) of each general register that it needs."""
    last, sources = {}, []
    for index, each in enumerate(instructions):
        needed = each.reads + (each.writes if each.predicated else ())
        sources.append({(last.get(r), r) for r, _ in needed if r < RegisterFile.ACCUMULATOR})
        last.update((register, index) for register, _ in each.writes)
    return sources


def run_symbolically(instructions, order):
    """What each instruction sees. General registers are renamed; flags and memory are not."""
    sources, state, seen = general_sources(instructions), {}, {None: "input"}
    for index in order:
        each = instructions[index]
        shared = [register for register, _ in each.reads if register >= RegisterFile.ACCUMULATOR]
        shared += [each.message.space] if each.message else []
        inputs = frozenset((seen[writer], register) for writer, register in sources[index])
        seen[index] = hash((index, inputs, tuple(state.get(place) for place in shared)))
        state.update((register, seen[index]) for register, _ in each.writes)
        if each.message and each.message.access is Access.STORE:
            state[each.message.space] = seen[index]
    return seen


@given(BODIES, st.integers(0, 40))
def test_true_dependences_and_memory_order_are_kept(body, spare):
    analysis, _, schedule = new_order(body, spare)
    instructions = analysis.program.instructions
    original = [index for index, each in enumerate(instructions) if each.kind is not Kind.WAIT]
    assert sorted(schedule.order) == original
    assert schedule.order[-1] == original[-1]
    assert run_symbolically(instructions, schedule.order) == run_symbolically(instructions, original)


@given(BODIES, st.integers(0, 8))
def test_the_budget_holds(body, spare):
    analysis, budget, schedule = new_order([each for each in body if "(+f0.0)" not in each], spare)
    sources = general_sources(analysis.program.instructions)
    live, peak = set(), 0
    for index in reversed(schedule.order):
        live = {value for value in live if value[0] != index} | sources[index]
        peak = max(peak, len(live))
    assert peak <= schedule.peak_registers <= budget


def test_loads_go_ahead_only_when_there_is_room():
    body = [step for _ in range(4) for step in (load(10, 12, components=1), mad(14, 10, 16))]

    def loads_before_first_mad(spare):
        analysis, _, schedule = new_order([*body, store(12, 14), store(12, 16)], spare)
        kinds = [analysis.program.instructions[index].kind for index in schedule.order]
        return kinds[: kinds.index(Kind.MAD)].count(Kind.SEND)

    assert [loads_before_first_mad(spare) for spare in (0, 2, 20)] == [1, 2, 4]
