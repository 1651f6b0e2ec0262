import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.isa.model import Kind, Sync
from tests.isa.listings import (
    ACC,
    ADDRESS,
    CLASSIC,
    DOTTED,
    FLAG,
    IGA,
    WHOLE_32,
    WHOLE_64,
    last_of,
    meaning,
    program_of,
    registers,
)

FIRST = "mov (8|M0) r1.0<1>:d 0:w\n"


def test_three_syntaxes_give_one_meaning():
    classic, dotted, iga = map(program_of, (CLASSIC, DOTTED, IGA))
    assert [each.dialect for each in (classic, dotted, iga)] == ["mesa", "mesa", "iga"]
    assert meaning(classic) == meaning(dotted) == meaning(iga)
    mad = iga.instructions[5]
    assert mad.kind is Kind.MAD
    assert dict(mad.reads) == {20: WHOLE_32, 21: WHOLE_32, 30: WHOLE_32, 31: WHOLE_32, 2: 0xF0}
    assert [(each.broadcast, each.modifier) for each in mad.sources] == [
        (False, ""),
        (False, ""),
        (True, "-"),
    ]


@given(
    lanes=st.sampled_from([1, 2, 4, 8, 16]),
    vertical=st.sampled_from([0, 1, 2, 4, 8, 16]),
    width=st.sampled_from([1, 2, 4, 8]),
    horizontal=st.sampled_from([0, 1, 2, 4]),
    sub=st.integers(0, 3),
    typed=st.sampled_from([("ub", 1), ("w", 2), ("f", 4), ("q", 8)]),
    machine=st.sampled_from([("gen12", 32), ("xe2", 64)]),
)
def test_a_region_touches_the_bytes_of_its_lanes(lanes, vertical, width, horizontal, sub, typed, machine):
    (letters, size), (generation, register_bytes) = typed, machine
    elements = [sub + lane // width * vertical + lane % width * horizontal for lane in range(lanes)]
    expected = {9 * register_bytes + element * size + byte for element in elements for byte in range(size)}
    for text in (
        f"mov ({lanes}|M0) r90.0<1>:d r9.{sub}<{vertical};{width},{horizontal}>:{letters}",
        f"mov({lanes}) g90<1>D g9.{sub}<{vertical},{width},{horizontal}>{letters.upper()} {{ align1 }};",
    ):
        reads = last_of(text, generation).reads
        assert {
            at * register_bytes + byte for at, mask in reads for byte in range(64) if mask >> byte & 1
        } == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("mov(8) g2<1>F 0xbfc00000F /* -1.5F */ { align1 1Q };", "-1.5"),
        ("mov(8) g2<1>F 0x0F /* 0F */ { align1 1Q };", "0"),
        ("mov(8) g2<1>D -13D { align1 1Q };", "-13"),
        ("mov(8) g2<1>UD 0x000000fdUD { align1 1Q };", "253"),
        ("mov(4) g2<1>DF 0x4000000000000000DF /* 2DF */ { align1 1N };", "2"),
        ("mov (8) r2:hf 0x3c00:hf", "1"),
        ("mov (8|M0) r2.0<1>:d 0xFFFF:w", "-1"),
        ("mov (8|M0) r2.0<1>:f 1e-01:f", "0.100000001"),
        ("mov (8|M0) r2.0<1>:f 0x3DCCCCCD:f", "0.100000001"),
        ("mov (8|M0) r2.0<1>:f -inf:f", "-inf"),
        ("mov (8|M0) r2.0<1>:f qnan(0x0):f", "nan"),
    ],
)
def test_immediates_are_spelled_by_value(text, value):
    assert last_of(text).sources[0].immediate == value


def test_a_packed_vector_differs_by_lane():
    assert last_of("mov(8) g2<1>UW 0x76543210V { align1 WE_all 1Q };").sources[0].per_lane_immediate
    assert not last_of("mov(8) g2<1>UD 0x76543210UD { align1 1Q };").sources[0].per_lane_immediate


@pytest.mark.parametrize(
    ("text", "read", "written"),
    [
        ("cmp (16|M16) (lt)f1.0 null<1>:d r2.0<8;8,1>:d 0:w", {}, {FLAG + 1: 0b1100}),
        ("cmp.l.f0.1(8) null<1>D g2<8,8,1>D 0D { align1 2Q };", {}, {FLAG: 0b1000}),
        ("(W&~f0.0.any16h) mov (1|M0) r2.0<1>:d 0:w", {FLAG: 0b11}, {}),
        ("(+f0.0.anyv) mov(8) g2<1>D 0D { align1 1Q };", {FLAG: 1, FLAG + 1: 1}, {}),
        ("(W) mov (1|M0) f0.1<1>:uw f1.0<0;1,0>:uw", {FLAG + 1: 0b11}, {FLAG: 0b1100}),
        ("sel (8|M0) (lt)f0.0 r2.0<1>:d r3.0<8;8,1>:d 1:w", {}, {}),
        ("csel (8|M0) (eq)f0.0 r2.0<1>:f r3.0<8;1>:f r4.0<8;1>:f r5.0<1>:f", {}, {}),
    ],
)
def test_flags(text, read, written):
    instruction = last_of(text)
    assert {at: mask for at, mask in instruction.reads if at >= FLAG} == read
    assert {at: mask for at, mask in instruction.writes if at >= FLAG} == written


def test_a_predicated_select_writes_every_lane():
    select = last_of("(f0.0) sel (8|M0) r2.0<1>:d r3.0<8;8,1>:d 1:w")
    assert (select.predicated, registers(select.reads)) == (False, [3, FLAG])
    assert last_of("(f0.0) mov (8|M0) r2.0<1>:d 1:w").predicated


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("mach(8) g2<1>D g3<8,8,1>D g4<8,8,1>D { align1 1Q AccWrEnable };", [3, 4, ACC], [2, ACC]),
        ("mac (16|M0) r2.0<1>:f r4.0<8;8,1>:f r6.0<0;1,0>:f", [4, 5, 6, ACC, ACC + 1], [2, 3]),
        ("addc (8) r2 r3 r4", [3, 4], [2, ACC]),
        ("add (8|M0) r2.0<1>:d r3.0<8;8,1>:d 1:w {AccWrEn}", [3], [2, ACC]),
        ("mov (8|M0) r[a0.2,32]<1>:d r3.0<8;8,1>:d", [3, ADDRESS], []),
        ("math.sat sqrt(8) g2<1>F g3<8,8,1>F null<8,8,1>F { align1 1Q };", [3], [2]),
        ("math.idiv (8|M0) r2.0<1>:d r5.0<8;8,1>:d r6.0<8;8,1>:d", [5, 6], [2, 3]),
        ("pln(8) g2<1>F g9<0,1,0>F g4<8,8,1>F { align1 1Q };", [4, 5, 9], [2]),
        ("dpas.8x2 (8|M0) r2:f r4:f r10:hf r20.0:hf", [4, 5, *range(10, 18), 20, 21], [2, 3]),
        ("dpas.8x1 (8|M0) r2:d null:d r10:s4 r20.0:b", [10, 11, 12, 13, 20], [2]),
        ("(W) call (8|M0) r9.0:ud L7", [], [9]),
        ("ret (8|M0) r9.0", [9], []),
    ],
)
def test_operands_that_are_not_spelled_out(text, reads, writes):
    instruction = last_of(text)
    assert (registers(instruction.reads), registers(instruction.writes)) == (reads, writes)


def test_saturation_and_conditions_have_one_spelling():
    spellings = [
        "add.sat.g.f0.0(8) g2<1>F g3<8,8,1>F g4<8,8,1>F { align1 1Q };",
        "add.sat (8) (gt)f0.0 r2:f r3:f r4:f",
        "add (8|M0) (gt)f0.0 (sat)r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f",
    ]
    assert {last_of(text).condition for text in spellings} == {"gt.sat"}


def test_each_lane_may_have_an_address():
    for text in ("mov(8) g2<1>D g[a0]<VxH,1,0>D { align1 1Q };", "mov (8|M0) r2.0<1>:d r[a0.0]<1,0>:d"):
        (source,) = last_of(text).sources
        assert (source.indirect, source.broadcast, source.footprint) == (True, False, ((ADDRESS, 0xFFFF),))


def test_a_read_of_one_lane_is_bounded_by_its_vector():
    shift = "add(16) g9<1>D g9<8,8,1>D 1D { align1 1H };\n"
    shift += "shl(1) a0<1>UD g5<0,1,0>UD 0x00000002UD { align1 WE_all };\n"
    add = "add(1) a0<1>UD {}<0,1,0>UD 0x00000200UD {{ align1 WE_all }};\n"
    read = "mov(1) g6<1>UD g[a0 64]<0,1,0>UD { align1 WE_all };"
    assert registers(last_of(shift + add.format("a0") + read).reads) == [18, 19, ADDRESS]
    assert dict(last_of(shift + add.format("a0") + read, "xe2").reads)[9] == WHOLE_64
    assert registers(last_of(shift + add.format("g7") + read).reads) == [ADDRESS]


@pytest.mark.parametrize(
    ("text", "sync"),
    [
        ("mov (8|M0) r2.0<1>:d 0:w {Compacted,I@3,$7.src}", Sync(None, None, (), (7,), 3, "I")),
        ("math.inv (8|M0) r2.0<1>:f r3.0<8;8,1>:f {@2,$11}", Sync(sets=11, distance=2)),
        ("sync.allwr ($1,$12) {$3.src}", Sync(waits_for_results=(1, 12), waits_for_sources=(3,))),
        ("sync.allrd 0x5:ud", Sync(waits_for_sources=(0, 2))),
        ("sync.allwr null", Sync(waits_for_results=tuple(range(16)))),
    ],
)
def test_scoreboard_marks(text, sync):
    assert last_of(FIRST + text).sync == sync


def test_a_break_resumes_after_the_loop():
    assert [each.targets for each in program_of(IGA).instructions if each.kind is Kind.BRANCH] == [(8,), (1,)]


def test_goto_and_jumps():
    text = FIRST + (
        "L1:\n(f0.0) goto (8|M0) L2 L3\nL2:\njoin (8|M0) L3\n"
        "(W&f0.1) jmpi L1\n(W) jmpi L9\nL3:\njoin (8|M0) L1"
    )
    found = [(each.targets, each.falls_through) for each in program_of(text).instructions[1:]]
    assert found == [((5,), True), ((), True), ((1,), True), ((), False), ((), True)]


def test_targets_from_distances():
    text = CLASSIC.replace("JIP:  LABEL1", "JIP: -88").replace("UIP:  LABEL0", "UIP: 72")
    assert meaning(program_of(text.replace("START", "//").replace("END", "//"))) == meaning(
        program_of(CLASSIC)
    )


def test_targets_from_block_comments():
    text = CLASSIC.replace("LABEL1:", "").replace("LABEL0:", "")
    assert meaning(program_of(text)) == meaning(program_of(CLASSIC))


@pytest.mark.parametrize(("printed", "written"), [("ARF80", [80]), ("a11", [27]), ("f2", [50]), ("null", [])])
def test_destinations_that_mesa_misprints_for_gen11(printed, written):
    mad = last_of(f"mad(8) {printed}<1>F g2<8,8,1>F g3<8,8,1>F g4<1,1,1>F {{ align1 1Q }};", "gen11")
    assert (registers(mad.writes), mad.destination.indirect) == (written, not written)
