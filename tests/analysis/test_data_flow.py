"""Dependences, live registers, roles and first uses."""

from hypothesis import given
from hypothesis import strategies as st

from isatool.analysis.flow.roles import Role
from tests.analysis.snippets import (
    COUNTER,
    LANE_IDS,
    add,
    analysed,
    branch,
    compare,
    constant,
    excerpt,
    index_of,
    line,
    load,
    loop,
    mad,
    store,
)

SCALAR = "align1 WE_all 1N"


def writers(analysis, reader):
    return set(analysis.dependences.writers(index_of(analysis, reader)))


def indices(analysis, *texts):
    return {index_of(analysis, text) for text in texts}


def test_scalars_in_one_register_are_told_apart():
    first, second = (line(f"mov(1) g10.{part}<1>UD 0x00000001UD", SCALAR) for part in (1, 2))
    reader = line("mov(16) g12<1>UD g10.1<0,1,0>UD")
    analysis = analysed(first, second, reader)
    assert writers(analysis, reader) == indices(analysis, first)


def test_both_arms_of_a_branch_reach_the_join():
    before, then, otherwise, after = constant(10, 1), constant(10, 2), constant(10, 3), add(12, 10)
    analysis = analysed(before, *branch(LANE_IDS, [then], [otherwise]), after)
    assert writers(analysis, after) == indices(analysis, then, otherwise)


def test_a_loop_left_at_its_top_hands_on_what_its_body_wrote():
    before, inside, after = constant(10, 1), add(10, 10), add(12, 10)
    analysis = analysed(before, *loop(inside), after)
    assert writers(analysis, inside) == writers(analysis, after) == indices(analysis, before, inside)


def test_a_predicated_write_passes_on_the_old_value():
    old, maybe = constant(10, 1), constant(10, 2, "(+f0.0)")
    analysis = analysed(old, compare(LANE_IDS), maybe)
    assert writers(analysis, maybe) == indices(analysis, old, compare(LANE_IDS))


def test_a_predicate_that_holds_in_every_lane_does_not():
    always, write = line("cmp.z.f0.0(16) null<1>D g2<8,8,1>D g2<8,8,1>D"), constant(10, 2, "(+f0.0)")
    analysis = analysed(constant(10, 1), always, write)
    assert writers(analysis, write) == indices(analysis, always)


REGISTERS = st.integers(10, 19)


@given(st.lists(st.tuples(REGISTERS, REGISTERS, REGISTERS), min_size=1, max_size=25))
def test_straight_code_agrees_with_brute_force(operations):
    analysis = analysed(*[add(*each) for each in operations])
    instructions = analysis.program.instructions
    reads = [{register for register, _ in each.reads} for each in instructions]
    writes = [{register for register, _ in each.writes} for each in instructions]

    def live_before(start):
        needed = set()
        for index in reversed(range(start, len(instructions))):
            needed = needed - writes[index] | reads[index]
        return len(needed)

    for index in range(3, len(instructions)):
        last = {register: writer for writer in range(index) for register in writes[writer]}
        assert set(analysis.dependences.producers[index]) == {
            last[each] for each in reads[index] & last.keys()
        }
        assert analysis.live[index] == max(live_before(index), live_before(index + 1))


def test_predicated_and_partial_writes_do_not_leak_to_the_start():
    partial = [line(f"mov(1) g{each}<1>UD 0x00000001UD", SCALAR) for each in (20, 21)]
    tail = [compare(LANE_IDS), constant(10, 2, "(+f0.0)"), *partial]
    leaky = analysed(*tail, store(20, 10))
    assert leaky.live[:3] == analysed(compare(LANE_IDS)).live[:3]


def test_a_value_needed_on_the_next_pass_is_live_throughout_the_loop():
    last = add(30, 30)
    reused = analysed(constant(10), *loop(add(12, 10), last))
    remade = analysed(*loop(constant(10), add(12, 10), last))
    assert reused.live[index_of(reused, last)] == remade.live[index_of(remade, last)] + 2


def test_roles_follow_where_a_result_goes():
    address, data, total = add(10, LANE_IDS, COUNTER), add(12, 20), mad(30, 20, 22)
    analysis = analysed(*loop(address, load(20, 10), data, store(10, 12), total))
    expected = {
        address: Role.ADDRESS,
        data: Role.ARITHMETIC,
        total: Role.MAD,
        add(COUNTER, COUNTER): Role.CONTROL,
    }
    assert {text: analysis.roles[index_of(analysis, text)] for text in expected} == expected
    mix = analysis.result.estimated.hot_loop.mix
    assert (mix.mads, mix.other_arithmetic, mix.address_arithmetic, mix.sends, mix.control) == (1, 1, 1, 2, 4)


def test_matrix_operations_are_not_counted_as_mads():
    dpas = line("dpas.8x8(8) g8<1>F g16<1,1,0>F g46<1,1,0>HF g38<1,1,0>HF")
    mix = analysed(*loop(dpas, dpas, mad(30, 20, 22))).result.estimated.hot_loop.mix
    assert (mix.mads, mix.matrix_ops) == (1, 2)


def test_distance_counts_work_and_not_waits():
    wait = line("sync nop(1) null<0,1,0>UB", SCALAR)
    analysis = analysed(load(20, LANE_IDS), wait, add(10, 10), wait, mad(30, 26, 32))
    assert analysis.loads[0].distance == 1
    assert analysis.loads[0].first_use == index_of(analysis, mad(30, 26, 32))


def test_first_use_may_be_on_the_next_pass():
    analysis = analysed(*loop(mad(30, 20, 32), load(20, LANE_IDS)))
    assert analysis.loads[0].first_use == index_of(analysis, mad(30, 20, 32))
    assert analysis.loads[0].distance == 4


def test_no_use_is_found_across_a_gap_or_an_overwrite():
    assert excerpt(load(20, 10), "...", mad(30, 20, 32)).loads[0].first_use is None
    assert excerpt(load(20, 10, components=1), constant(20), mad(30, 20, 32)).loads[0].first_use is None
