"""The search and the screening take numbers, so they are given made-up ones."""

from math import inf, prod
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.base.interruption import Threads
from isatool.measure.plan import Reading
from isatool.measure.screening import screen
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.lab import ORIGINAL, Lab, Rejected
from isatool.tuning.search import Search


class MadeUpLab(Lab):
    """`time_of` takes a set of labels. An edit whose label starts with `same` changes no code."""

    origin, least_gain = "estimated", 0.01
    check = gain = gap = None

    def __init__(self, threads, time_of, width):
        super().__init__(threads, width)
        self.time_of, self.judged = time_of, []
        self._set_original(self._build(ORIGINAL)[0])

    def _build(self, recipe):
        labels = sorted(each.label for each in recipe.edits if not each.label.startswith("same"))
        if "buggy" in labels:
            raise KeyError(7)
        return repr(labels), set(labels)

    def _judge(self, recipe, built, to_beat):
        self.judged.append(built)
        if "wrong" in built:
            raise Rejected("wrong", "It differs.")
        return self.time_of(built)


def searched(labels, time_of, width=3, seconds=inf):
    """A label's first letters up to a digit are its slot. Each try takes a second."""
    edits = [Edit(id="made-up", label=each, slot=each.rstrip("0123456789")) for each in labels]
    with Threads(1) as threads:
        lab = MadeUpLab(threads, time_of, width)
        search = Search(edits, lab, clock=lambda: len(lab.judged))
        is_done = search.climb(min(seconds, 1e6))
        search.prune()
    lab.search = search
    lab.effects = {each.label: search.effect(each) for each in edits}
    return {each.label for each in search.best.edits}, is_done, lab


@given(
    st.dictionaries(
        st.sampled_from(["a1", "a2", "a3", "b1", "b2", "c", "d"]), st.sampled_from([0.5, 0.7, 0.9, 1, 1.2])
    ),
    st.integers(1, 9),
)
def test_independent_edits_end_at_the_best_of_each_slot(effects, width):
    best, is_done, lab = searched(effects, lambda labels: prod(effects[each] for each in labels), width)
    slots = {each[0] for each in effects}
    wanted = prod(min(1, *(value for each, value in effects.items() if each[0] == slot)) for slot in slots)
    assert (prod(effects[each] for each in best), is_done) == (pytest.approx(wanted), True)
    assert all(effects[each] < 1 for each in best)
    assert len(lab.judged) == len({*map(frozenset, lab.judged)})


def test_an_edit_that_pays_only_beside_a_later_one_is_found():
    def time_of(labels):
        return (0.9 if "registers" in labels else 1) * (0.5 if {"registers", "unroll"} <= labels else 1)

    assert searched(["unroll", "idle", "registers"], time_of)[0] == {"registers", "unroll"}


def test_an_edit_that_a_later_one_makes_useless_is_dropped():
    best, _, lab = searched(["a", "b"], lambda labels: 0.5 if "b" in labels else 0.8, width=1)
    assert (best, lab.effects) == ({"b"}, {"a": 1, "b": 0.5})


def test_equal_code_is_judged_once_and_no_failure_ends_the_search():
    best, _, lab = searched(["buggy", "wrong", "same_a", "same_b", "good"], lambda _: 0.5)
    assert (best, lab.judged) == ({"good"}, [{"wrong"}, {"good"}])
    assert {each.reason for each in lab.trials.values() if each.failure} == {"KeyError: 7", "It differs."}


def test_the_best_so_far_is_kept_when_the_time_is_up():
    best, is_done, _ = searched(["a1", "a2", "a3"], lambda labels: 1 - int(max(labels)[1]) / 10, 1, seconds=2)
    assert (best, is_done) == ({"a2"}, False)


def test_a_right_edit_outlives_a_wrong_one_beside_it():
    search = searched(["a", "b"], lambda labels: prod({"a": 0.8, "b": 0.9}[each] for each in labels))[
        2
    ].search
    left = []
    for _ in range(2):
        search.reject_best("wrong", "It differs on fresh inputs.")
        left.append(repr(search.best))
    assert left == ["a", "b"]


def screened(times):
    """Returns the ratio, and how many samples of the variant it took. The last time repeats."""
    taken = []

    def variant(_runs):
        taken.append(times[min(len(taken), len(times) - 1)])
        return Reading(taken[-1], 9)

    return screen(lambda _: Reading(1, 9), variant, 1, 1.0, clock=lambda: 0), len(taken)


def test_a_clear_loser_stops_early():
    assert screened([1.5]) == (pytest.approx(1.5), 3)
    assert screened([1.001])[1] > 3


def test_a_win_that_does_not_repeat_is_no_win():
    assert screened([0.5] * 7 + [1.0])[0] == pytest.approx(1)
    assert screened([0.5])[0] == pytest.approx(0.5)


def test_a_slow_build_holds_up_no_other_variant():
    released = Event()

    class StuckLab(MadeUpLab):
        def _build(self, recipe):
            if repr(recipe) == "slow":
                released.wait(60)
            return super()._build(recipe)

    def time_of(labels):
        if labels == {"c"}:
            released.set()
        return 1

    with Threads(2) as threads:
        lab = StuckLab(threads, time_of, 2)
        Search(
            [Edit(id="made-up", label=each, slot=each) for each in ("slow", "a", "b", "c")], lab, lambda: 0
        ).climb(600)
    assert lab.judged == [{"a"}, {"b"}, {"c"}, {"slow"}]
