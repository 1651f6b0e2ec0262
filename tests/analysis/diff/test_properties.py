"""What must hold of any two programs."""

from hypothesis import given
from hypothesis import strategies as st

from isatool.analysis.diff import diff_programs
from isatool.results.diff import Conclusion
from tests.analysis.diff.kernels import assert_mirrored, assert_well_formed, counted_loop, diffed, kinds
from tests.analysis.snippets import (
    GLOBAL,
    LANE_IDS,
    LOCAL,
    add,
    analysed,
    constant,
    excerpt,
    load,
    mad,
    store,
)

VALUES = 8
WORK = [("mad", 0, 1, 2), ("store", 0, 1, 2)]
NAMES = [16 + 10 * value for value in range(VALUES)]
value = st.integers(0, VALUES - 1)
operation = st.tuples(
    st.sampled_from(["mad", "mad", "add", "constant", "global", "local", "store"]), value, value, value
)
stretch = st.lists(operation, min_size=1, max_size=8)
shape = st.lists(st.one_of(stretch, st.tuples(stretch, stretch | st.just([]))), min_size=1, max_size=4)
# Only programs that do some work in their hot loops have a ratio.
working = shape.map(
    lambda parts: [
        (each[0] + WORK, each[1] and each[1] + WORK) if isinstance(each, tuple) else each + WORK
        for each in parts
    ]
)


def instruction(kind, target, first, second, names):
    target, first, second, number = names[target], names[first], names[second], second
    return {
        "mad": mad(target, first, second),
        "add": add(target, first, second),
        "constant": constant(target, number),
        "global": load(target, first, GLOBAL),
        "local": load(target, first, LOCAL),
        "store": store(target, first),
    }[kind]


def code(parts, names=NAMES):
    """A tuple is a loop, with a loop inside if its second half has any code."""
    lines = []
    for number, part in enumerate(parts):
        if isinstance(part, tuple):
            own, inner = ([instruction(*each, names) for each in half] for half in part)
            inner = inner and counted_loop(*inner, counter=8, label=2 * number + 1)
            lines += counted_loop(*own, *inner, label=2 * number)
        else:
            lines += [instruction(*each, names) for each in part]
    return lines


@given(working)
def test_a_program_equals_itself(parts):
    diff = diffed(code(parts), code(parts))
    assert set(diff.alignment.left_kind) == {"same"}
    assert not diff.findings
    assert diff.gap.ratio == (1, 1)
    assert diff.conclusion == Conclusion(kind="same-code")


@given(working, st.permutations(NAMES))
def test_a_renaming_shows_no_gap(parts, names):
    diff = diffed(code(parts), code(parts, names))
    assert set(diff.alignment.left_kind) <= {"same", "renamed"}
    assert not diff.findings
    assert diff.gap.ratio == (1, 1)


@given(shape, shape)
def test_each_line_appears_once_and_swapping_mirrors(one, other):
    left, right = analysed(*code(one)), analysed(*code(other))
    diff = diff_programs(left, right)
    assert_well_formed(diff)
    assert_mirrored(diff, diff_programs(right, left))


@given(shape, st.data())
def test_an_edit_is_well_formed_too(parts, data):
    edited = list(parts)
    edited.insert(data.draw(st.integers(0, len(parts))), data.draw(st.sampled_from(parts)))
    left, right = analysed(*code(parts)), analysed(*code(edited))
    diff = diff_programs(left, right)
    assert_well_formed(diff)
    assert_mirrored(diff, diff_programs(right, left))


@given(stretch, shape)
def test_an_excerpt_never_gets_a_ratio(operations, parts):
    lines = [instruction(*each, NAMES) for each in operations * 2]
    diff = diff_programs(excerpt(*lines), analysed(*code(parts)))
    assert_well_formed(diff)
    assert diff.gap is None


@given(st.permutations([chain for chain in range(4) for _ in range(4)]))
def test_a_legal_reordering_is_moved(order):
    def interleaved(turns):
        chains = [
            iter(
                [
                    add(at, LANE_IDS, f"{at}D"),
                    load(at, at, GLOBAL),
                    mad(at, at + 2, at + 4),
                    store(LANE_IDS, at),
                ]
            )
            for at in NAMES[:4]
        ]
        return [next(chains[chain]) for chain in turns]

    diff = diffed(interleaved(sorted(order)), interleaved(order))
    assert set(kinds(diff, "left")) <= {"same", "moved"}
    assert ("moved" in kinds(diff, "left")) == (order != sorted(order))
    ours, theirs = (analysed(*interleaved(each)).program.instructions for each in (sorted(order), order))
    left, right = ({each.line: each.text for each in side} for side in (ours, theirs))
    for line, partner in zip(diff.alignment.left, diff.alignment.left_partner, strict=True):
        assert left.get(line) == right.get(partner)
