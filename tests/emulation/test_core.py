"""The core, on programs whose instructions are Python functions."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.emulation import atomics
from isatool.emulation.kernel import Geometry
from isatool.emulation.memory import Region
from isatool.emulation.run import emulate
from isatool.emulation.sampling import batches
from isatool.emulation.threads import Budget, NotEmulated
from isatool.emulation.traffic import MemoryShape

BASE = 1 << 32


def run(*instructions, groups=(3, 1, 1), regions=(), most=None):
    """Each instruction gets the threads, the memory, and each lane's number in its workgroup."""

    def start(threads, memory):
        lane = threads.rank[:, None] * 32 + np.arange(32)
        return lambda index: lambda: steps[index](threads, memory, lane)

    steps = [*instructions, lambda t, m, lane: t.end()]
    whole = SimpleNamespace(all_lanes=False, lane_offset=0, width=32)
    kernel = SimpleNamespace(
        program=SimpleNamespace(instructions=[whole] * len(steps)),
        geometry=Geometry(groups, 2, 32, 8192, 64, MemoryShape(128, 32, 32)),
        start=start,
    )
    return emulate(kernel, regions, Budget(1e5), most)


def mask(threads):
    return None if threads.all_active else threads.active


def barrier(threads, *_):
    threads.arrive()
    threads.wait()


def looping(passes):
    """A loop that each thread goes through as often as `passes` says."""
    done = {}
    return [
        lambda t, m, lane: done.update(count=np.zeros(t.count, int)),
        lambda t, m, lane: np.add(done["count"], t.running, out=done["count"]),
        lambda t, m, lane: t.jump(1, done["count"] < passes(t)),
    ]


def test_threads_leave_a_loop_one_by_one_and_lanes_are_counted():
    halve = [lambda t, m, lane: t.set_lanes(lane % 4 == 0), lambda *_: None]
    profile = run(*looping(lambda t: 1 + t.group[:, 0] + 10 * t.rank), *halve)
    assert profile.executions == [6, 42, 42, 6, 6, 6]
    assert profile.active_lanes == [192, 1344, 1344, 192, 48, 48]


def test_a_sample_stands_for_the_launch_and_its_edges():
    def passes(t):
        return 1 + t.group[:, 0] // 10 + 50 * (t.group[:, 1] == 299)

    sampled = run(*looping(passes), groups=(200, 300, 1), most=64)
    assert (sampled.executions[0], sampled.workgroups < 80) == (120_000, True)
    assert sampled.executions[1] == pytest.approx(2 * (300 * 2100 + 200 * 50), rel=0.01)


def test_a_sample_is_not_in_step_with_work_that_repeats():
    sampled = run(*looping(lambda t: 1 + 9 * (t.group[:, 0] % 4 == 0)), groups=(8194, 1, 1), most=65)
    assert sampled.executions[1] == pytest.approx(2 * (8194 + 9 * 2049), rel=0.001)


@given(st.tuples(*[st.integers(1, 12)] * 3), st.none() | st.integers(1, 99))
def test_no_workgroup_runs_twice_and_the_weights_add_up(groups, most):
    chosen, weights = (np.concatenate(each) for each in zip(*batches(groups, most, 7), strict=True))
    assert (len(np.unique(chosen, axis=0)), weights.sum()) == (len(chosen), np.prod(groups))
    assert (chosen.min(axis=0).tolist(), (chosen.max(axis=0) + 1).tolist()) == ([0, 0, 0], list(groups))


@pytest.mark.parametrize("has_barrier", [True, False])
def test_a_barrier_holds_a_thread_for_one_that_is_later_in_the_listing(has_barrier):
    out = Region("out", BASE, np.zeros(256, np.uint8))
    wait = barrier if has_barrier else lambda *_: None
    profile = run(
        lambda t, m, lane: t.jump(4, t.rank == 1),
        wait,
        lambda t, m, lane: m.store(
            "global", BASE + 4 * lane, mask(t), m.load("local", 4 * lane + 128, mask(t), 4)
        ),
        lambda t, m, lane: t.end(),
        lambda t, m, lane: m.store("local", 4 * lane, mask(t), lane.astype("u4")),
        wait,
        regions=[out],
    )
    assert (out.data.view("u4")[:32].tolist() == list(range(32, 64))) == has_barrier
    expected = [] if has_barrier else [("undefined-store", 2, None), ("local-race", 4, 2)]
    assert [(each.kind, each.instruction, each.other_instruction) for each in profile.faults] == expected
    assert out.written.tolist() == [255] * 128 + [0] * 128


@pytest.mark.parametrize(
    "instruction",
    [
        lambda t, m, lane: t.jump(0),
        lambda t, m, lane: t.jump(9),
        lambda t, m, lane: t.jump(3, t.undefined(1)[:, 0] > 127),
        lambda t, m, lane: t.set_lanes(t.undefined(32) > 127),
        lambda t, m, lane: m.load("local", m.load("private", 0 * lane, None, 1)[..., 0].astype(int), None, 1),
        lambda t, m, lane: t.set_lanes(m.load("global", BASE + lane, None, 1)[..., 0] > 0),
    ],
)
def test_an_endless_loop_or_an_undefined_value_ends_at_its_instruction(instruction):
    unfilled = Region("out", BASE, np.zeros(64, np.uint8), is_filled=False)
    with pytest.raises(NotEmulated) as raised:
        run(lambda *_: None, instruction, lambda *_: None, regions=[unfilled])
    assert raised.value.instruction == 1


def test_lanes_may_reach_different_buffers_or_none():
    a, b = (
        Region(name, BASE + at, np.full(100, at // 1000, np.uint8)) for name, at in (("a", 1000), ("b", 2000))
    )
    loaded = []
    profile = run(
        lambda t, m, lane: loaded.append(
            m.load("global", BASE + 1000 + 1000 * (lane % 2) + 2 * lane, None, 3)
        ),
        regions=[a, b],
    )
    assert loaded[0][0, :4, 2].tolist() == [1, 2, 1, 2]
    assert [(each.kind, each.buffer, each.offset) for each in profile.faults] == [("out-of-bounds", "b", 98)]


@given(st.lists(st.integers(-1, 500), min_size=32, max_size=32), st.sampled_from([1, 4, 12, 16]))
def test_traffic_equals_a_count_with_sets(places, size):
    addresses, taking = np.array(places) * size, [each * size for each in places if each >= 0]

    def access(space, base):
        return lambda t, m, lane: m.load(
            space, base + addresses + 0 * lane, (addresses + 0 * lane) >= 0, size
        )

    profile = run(
        access("global", BASE), access("local", 0), regions=[Region("a", BASE, np.zeros(9000, "u1"))]
    )
    touched = {each + offset for each in taking for offset in range(size)}
    far, near = profile.traffic
    assert (far.lanes, far.bytes) == (6 * len(taking), 6 * len(touched))
    assert [far.lines, far.sectors] == [6 * len({each // block for each in touched}) for block in (128, 32)]
    if size <= 4:
        assert near.passes == 6 * np.bincount([word % 32 for word in {each // 4 for each in touched}]).max()


@given(st.integers(1, 40), st.sampled_from([np.add, np.maximum, atomics.exchange, atomics.compare_exchange]))
def test_atomics_equal_one_lane_after_another(spread, combine):
    generator = np.random.default_rng(spread)
    places, cells = generator.integers(spread, size=100), generator.integers(3, size=40, dtype="u4")
    operands = list(generator.integers(3, size=(1 + (combine is atomics.compare_exchange), 100), dtype="u4"))
    serial, old = cells.copy(), []
    for lane, place in enumerate(places):
        old.append(serial[place])
        serial[place] = combine(serial[place], *(each[lane] for each in operands))
    found, _ = atomics.apply(cells, places, combine, operands)
    assert (found.tolist(), cells.tolist()) == (old, serial.tolist())


def test_twins_add_nothing_to_global_memory():
    total = Region("total", BASE, np.zeros(4, np.uint8))
    profile = run(
        lambda t, m, lane: t.require_defined(
            m.atomic("global", BASE + 0 * lane, None, np.add, np.ones_like(lane, "u4")), ""
        ),
        regions=[total],
    )
    assert (total.data.view("u4").item(), profile.traffic[0].collisions) == (192, 186)
