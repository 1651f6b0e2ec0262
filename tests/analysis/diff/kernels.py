"""Small kernels to diff, and ways to look at the result."""

from isatool.analysis.diff import diff_programs
from isatool.report.prose.diff import worded_diff
from tests.analysis.snippets import COUNTER, GLOBAL, LANE_IDS, LOCAL, add, analysed, line, load, mad, store


def diffed(left, right, **header):
    return diff_programs(analysed(*left), analysed(*right, **header))


def step(turn=0, surface=GLOBAL, address=LANE_IDS):
    """A load of four floats for each lane, and a mad for each."""
    data, at = 10 + 8 * (turn % 4), 44 + 2 * (turn % 4)
    mads = [mad(60 + 2 * part, data + 2 * part, 110 + (2 * part + 8) % 16) for part in range(4)]
    return [add(at, address, f"{16 * turn + 16}D"), load(data, at, surface), *mads]


def steps(count, **options):
    return [each for turn in range(count) for each in step(turn, **options)]


def results():
    return [store(LANE_IDS, 60 + 2 * part) for part in range(4)]


def counted_loop(*body, passes=None, by=1, counter=COUNTER, label=0):
    bound = "g1<0,1,0>D" if passes is None else f"{passes * by}D"
    return [
        line(f"mov(16) g{counter}<1>UD 0x00000000UD"),
        f"LABEL{label}:",
        *body,
        add(counter, counter, f"{by}D"),
        line(f"cmp.l.f0.0(16) null<1>D g{counter}<8,8,1>D {bound}"),
        line(f"(+f0.0) while(16) JIP: LABEL{label}"),
    ]


def staging():
    return [load(100, LANE_IDS, GLOBAL, components=1), store(LANE_IDS, 100, LOCAL)]


def block_step(turn=0):
    """The same work as a `step` from local memory, with a block load and broadcast operands."""
    data = 10 + turn
    read = f"send(8) g{data}UD g50UD nullUD 0x021800fe 0x00000000\n" + line(
        "    data MsgDesc: (DC OWORD block read, bti 254, owords = 1, aligned = 0) mlen 1 ex_mlen 0 rlen 1",
        "align1 WE_all 1Q @1",
    )
    mads = [
        line(f"mad(16) g{60 + 2 * part}<1>F g{60 + 2 * part}<8,8,1>F g{data}.{part}<0,1,0>F g118<1,1,1>F")
        for part in range(4)
    ]
    return [line(f"mov(1) g50.2<1>UD {turn:#010x}UD", "align1 WE_all 1N"), read, *mads]


def kinds(diff, side):
    """Without the lines that every snippet starts and ends with."""
    return [kind for kind in getattr(diff.alignment, f"{side}_kind") if kind][3:-2]


def ids(diff, side):
    return [finding.id for finding in diff.findings if finding.side == side]


def assert_well_formed(diff):
    rows = diff.alignment
    assert [each for each in rows.left if each] == diff.left.lines
    assert [each for each in rows.right if each] == diff.right.lines
    partners = {each: partner for each, partner in zip(rows.left, rows.left_partner, strict=True) if partner}
    inverse = {partner: each for each, partner in zip(rows.right, rows.right_partner, strict=True) if partner}
    assert partners == inverse
    for lines, row_kinds, others, alone in (
        (rows.left, rows.left_kind, rows.left_partner, "removed"),
        (rows.right, rows.right_kind, rows.right_partner, "added"),
    ):
        for each, kind, partner in zip(lines, row_kinds, others, strict=True):
            assert (each is None) == (kind is None)
            assert (partner is None) == (kind in (alone, None))
    for pair in diff.loops:
        assert rows.left.index(pair.left_lines[0]) == rows.right.index(pair.right_lines[0])
    shares = [finding for finding in diff.findings if finding.gap_share]
    assert all(
        0 <= each.gap_share[0] <= each.gap_share[1] and diff.gap.slower in (each.side, None)
        for each in shares
    )
    assert len({each.side for each in shares}) <= 1
    assert sum(finding.gap_share[1] for finding in shares) <= 1 + 1e-9
    worded = worded_diff(diff)
    assert worded.summary
    assert all(each.title and each.message and each.advice for each in worded.findings)


def assert_mirrored(diff, swapped):
    other = {"left": "right", "right": "left", None: None}
    assert (diff.left, diff.right) == (swapped.right, swapped.left)
    assert (diff.alignment.left, diff.alignment.right) == (swapped.alignment.right, swapped.alignment.left)
    assert diff.alignment.left_partner == swapped.alignment.right_partner
    assert {(each.id, other[each.side], each.gap_share) for each in diff.findings} == {
        (each.id, each.side, each.gap_share) for each in swapped.findings
    }
    assert (diff.gap is None) == (swapped.gap is None)
    if diff.gap:
        assert diff.gap.slower == other[swapped.gap.slower]
        assert diff.gap.left_cycles_per_unit == swapped.gap.right_cycles_per_unit
