import pytest

from isatool.isa.model import Access, Space
from isatool.isa.read import read_programs
from isatool.report.prose.instruction import explain
from tests.isa.listings import ADDRESS, SCALAR, last_of, registers

LOAD, STORE, ATOMIC = Access.LOAD, Access.STORE, Access.ATOMIC

# Text, generation, then access, space, block, bytes for each address, registers sent and returned.
MESSAGES = [
    ("send.dc1 (16|M0) r9 r2 null 0x0 0x048050FE", "gen12", (LOAD, Space.LOCAL, False, 16, 2, 8)),
    ("send.dc0 (8|M0) r8 r2 null 0x0 0x021802FE", "gen12", (LOAD, Space.LOCAL, True, 32, 1, 1)),
    ("send.dc1 (8|M0) null r2 r4 0x80 0x02026C05", "gen12", (STORE, Space.GLOBAL, False, 8, 3, 0)),
    ("send.dc0 (16|M0) r8 r0 null 0x0 0x022C1004", "gen12", (LOAD, Space.SCRATCH, True, 64, 1, 2)),
    ("send.hdc0 (16) null r2 r4 0x00000080 0x020A03FD", "gen12", (STORE, Space.SCRATCH, True, 64, 3, 0)),
    ("send.dc1 (8|M0) r8 r2 null 0x0 0x04146EFD", "gen12", (LOAD, Space.GLOBAL, False, 4, 2, 1)),
    ("send.dc0 (8|M0) r8 r2 null 0x0 0x021842FD", "xe-hpg", (LOAD, Space.CONSTANT, True, 32, 1, 1)),
    ("send.dcro (8|M0) r8 r2 null 0x0 0x02280301", "gen12", (LOAD, Space.CONSTANT, True, 64, 1, 2)),
    ("send.dc1 (8|M0) r8 r2 r3 0x40 0x0210B701", "gen12", (ATOMIC, Space.GLOBAL, False, 4, 2, 1)),
    ("sends (8|M0) null:ud r2 r6 0x10C 0x04035001", "gen9", (STORE, Space.IMAGE, False, 16, 6, 0)),
    ("send (16|M0) r8:w r2 0x2 0x08840001", "gen9", (LOAD, Space.SAMPLER, False, None, 4, 8)),
    (
        "send.gtwy (1|M0) null r2 null 0x0 0x02000004",
        "gen12",
        (Access.BARRIER, Space.NONE, False, None, 1, 0),
    ),
    ("send.dc0 (8|M0) r8 r0 null 0x0 0x0219E0FE", "gen12", (Access.FENCE, Space.LOCAL, False, None, 1, 1)),
    (
        "send.slm (1) r8 r0 null:0 0x00000000 0x0210011F",
        "xe2",
        (Access.FENCE, Space.LOCAL, False, None, 1, 1),
    ),
    ("load.ugm.d8u32.a64 (16|M0) r8:1 [r2:2]", "xe2", (LOAD, Space.GLOBAL, False, 1, 2, 1)),
    ("load.ugm.d32x16t.a32 (1|M0) r8:2 bti[255][r2:1]", "xe-hpg", (LOAD, Space.CONSTANT, True, 64, 1, 2)),
    ("store.ugm.d32x32t.a32 (1|M0) ss[a0.2][r2:1-0x80] r8:2", "xe2", (STORE, Space.SCRATCH, True, 128, 3, 0)),
    ("atomic_icas.slm.d32.a32 (16|M0) r8:2 [r2:2] r4:4", "xe-hpg", (ATOMIC, Space.LOCAL, False, 4, 6, 2)),
    ("load_block2d.ugm.d16v.a64 (1|M0) r8:4 [r2:1]", "xe2", (LOAD, Space.GLOBAL, True, 256, 1, 4)),
    ("sendg.slm (32|M0) r8 r2:2 null:0 0x1080", "xe3", (LOAD, Space.LOCAL, False, 8, 2, 4)),
    ("sendg.ugm (1|M0) r8 r2:1 null:0 s0.8 0x1700", "xe3", (LOAD, Space.GLOBAL, True, 128, 1, 2)),
    ("send.dc1 (8|M0) r8 r2 null 0x0 a0.0", "gen12", (Access.OTHER, Space.UNKNOWN, False, None, None, None)),
]


@pytest.mark.parametrize(("text", "generation", "expected"), MESSAGES)
def test_descriptors(text, generation, expected):
    message = last_of(text, generation).message
    access, space, _, block, _, size, sent, returned, *_ = message
    assert (access, space, block, size, sent, returned) == expected


def test_one_message_in_five_spellings():
    spellings = [
        "send(16) g8UD g2UD nullUD 0x62403500 0x03010000\n"
        " ugm MsgDesc: ( load, a32, d32, V4, dst_len = 4, src0_len = 1, src1_len = 0 bti ) { align1 1H };",
        "send.ugm (16) r8 r2 null:0 0x03010000 0x62403500",
        "load.ugm.d32x4.a32.bti[3][A+0x10] (16) r8:4 r2:1",
        "send.ugm (16|M0) r8 r2 null:0 0x3010000 0x62403500",
        "load.ugm.d32x4.a32 (16|M0) r8:4 bti[3][r2:1+0x10]",
    ]
    (only,) = {
        (each.message, each.reads, each.writes) for each in (last_of(text, "xe2") for text in spellings)
    }
    message, reads, writes = only
    assert (message.surface, message.offset, message.lanes) == ("bti 3", 16, 16)
    assert (registers(reads), registers(writes)) == ([2], [8, 9, 10, 11])


def test_a_block_load_reads_one_address():
    assert last_of("load.ugm.d32x4t.a64 (1|M0) r12:1 [r7:1]", "xe2").reads == ((7, 0xFF),)


def test_a_descriptor_built_in_the_address_register():
    send = last_of("or (1) a0 r5<0> 0x04805000\nsend.hdc1 (16) r10 r18 null 0x00000000 a0.0")
    assert (send.message.access, send.message.surface) == (LOAD, None)
    assert (registers(send.reads), registers(send.writes)) == ([18, 19, ADDRESS], list(range(10, 18)))


def test_a_gather_names_its_registers_in_the_scalar_register():
    send = "send.ugm (16) null r[s0.0] null:0 0x00000000 0x08001584"
    store = last_of(f"(W) mov (1) s0:uq 0x000000001e140b0a:uq\n{send}", "xe3")
    assert [registers(source.footprint) for source in store.sources] == [[10, 11], [20, 30]]
    older = "mov(1) s0<1>UQ 0x000000001e140b0aUQ { align1 };\nsend(16) nullUD r[s0.0] 0x68001504 0x01000000\n"
    assert last_of(older + " ugm MsgDesc: ( store ) { align1 };", "xe3").message.surface == "bti 1"
    unknown = last_of(send, "xe3")
    assert (unknown.sources[0].indirect, registers(unknown.reads)) == (True, [SCALAR])


def test_nothing_follows_the_end_of_thread():
    end = last_of("(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT}", "xe2")
    assert (end.message.access, end.falls_through) == (Access.END_OF_THREAD, False)


def test_explanations():
    local, block = (explain(last_of(text), "iga") for text, *_ in MESSAGES[:2])
    assert (
        local
        == "Reads 16 bytes for each of 16 lanes from the workgroup's local memory, and fills 8 registers."
    )
    assert block.startswith("Reads one block of 32 bytes")
    assert explain(last_of("math.sqt (8|M0) r2.0<1>:f r3.0<8;8,1>:f"), "iga") == "Square root."
    assert not [
        text for text, generation, _ in MESSAGES if "None" in explain(last_of(text, generation), "iga")
    ]


@pytest.mark.parametrize(
    ("text", "generation", "payloads"),
    [
        ("send.ugm (32) r10 r37 r21:2 0x00000080 0x04200580", "xe3", [[21, 22, 37, 38]]),
        ("send.hdc0 (16) null r9 r20 0x00000100 0x020B09FD", "gen12", [[9, 20, 21], [22, 23]]),
        ("send (8|M0) null:ud r20 0xC 0x04026E01", "gen9", [[20], [21]]),
    ],
)
def test_addresses_come_first_wherever_the_payloads_divide(text, generation, payloads):
    assert [registers(source.footprint) for source in last_of(text, generation).sources] == payloads


def test_each_syntax_counts_the_address_register_its_own_way():
    spellings = [
        "send(16) g8UD g2UD nullUD 0x42100500 a0.2<0>UD\n ugm MsgDesc: ( load ) { align1 1H };",
        "send.ugm (16) r8 r2 null:0 a0.4 0x42100500",
        "load.ugm.d32.a32 (16|M0) r8:1 ss[a0.2][r2:1]",
    ]
    assert {dict(last_of(text, "xe2").reads)[ADDRESS] for text in spellings} == {0xF00}


@pytest.mark.parametrize(
    ("text", "mask"),
    [
        ("send.dc0 (4|M0) r7 r2 null 0x0 0x021840FD", 0xFFFF),
        ("send.dc0 (4|M0) r7 r2 null 0x0 0x021801FE", 0xFFFF0000),
        ("load.ugm.d32x3t.a64 (1|M0) r7:1 [r2:1]", 0xFFF),
        ("load.ugm.d8u32.a64 (4|M0) r7:1 [r2:1]", 0xFFFF),
    ],
)
def test_a_small_reply_leaves_the_rest_of_its_register(text, mask):
    assert last_of(text, "xe-hpg").writes == ((7, mask),)


def test_a_repeated_send_takes_its_descriptor_from_the_latest_constant():
    text = "".join(
        f"(W) mov (1|M0) a0.0<1>:ud {descriptor}:ud\nsend.dc1 (16|M0) r20 r10 null 0x0 a0.0 {{$1}}\n"
        for descriptor in ("0x04805001", "0x04205E01")
    )
    (program,) = read_programs(text)
    assert [each.message.registers_returned for each in program.instructions if each.message] == [8, 2]
