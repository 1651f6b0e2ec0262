import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.token import Error, Keyword

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.model import Access, Kind, RegisterFile, Space
from isatool.isa.pieces import pieces_of
from isatool.isa.read import read_programs
from isatool.report.lexers.nvidia import SassLexer
from isatool.report.prose.instruction import explain
from tests.analysis.snippets import launched

NAMES = {
    **{number: f"R{number}" for number in range(255)},
    **{RegisterFile.SCALAR + number: f"UR{number}" for number in range(80)},
    **{RegisterFile.FLAG + number: f"P{number}" for number in range(7)},
    **{RegisterFile.FLAG + 8 + number: f"UP{number}" for number in range(7)},
}
LOOP = [
    "S2R R0, SR_TID.X",
    "ULDC.64 UR4, c[0x0][0x210]",
    "LDG.E.128 R4, [R0.U32+UR4]",
    "FFMA R8, R4, c[0x0][0x218], R8",
    "IADD3 R0, R0, 0x10, RZ",
    "ISETP.LT.AND P0, PT, R0, 0x400, PT",
    "@P0 BRA 0x20",
    "STG.E [R0.U32+UR4], R8",
    "EXIT",
]


def listing(lines, header="\tFunction : sum\n\t.target sm_90\n", controls=None):
    text = header
    for index, line in enumerate(lines):
        text += f"        /*{16 * index:04x}*/      {line} ;"
        if controls:
            text += f"   /* 0x{0:016x} */\n{' ' * 40}/* 0x{controls[index] << 41:016x} */"
        text += "\n"
    return text


def one(line):
    (program,) = read_programs(listing(["MOV R1, R2", line]))
    assert program.unparsed_lines == []
    return program.instructions[-1]


def names(footprint):
    return " ".join(NAMES[register] for register in sorted(dict(footprint)))


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ("IMAD.WIDE R2, R9, 0x4, R4", "R4 R5 R9", "R2 R3"),
        ("IADD3 R0, P0, P1, R2, c[0x0][0x40], -R3", "R2 R3", "R0 P0 P1"),
        ("IADD3.X R7, R0, UR5, RZ, P0, !PT", "R0 P0 UR5", "R7"),
        ("@!P2 LOP3.LUT P1, R7, R4.reuse, 0x3, RZ, 0xc0, !PT", "R4 P2", "R7 P1"),
        ("PLOP3.LUT P0, PT, P1, P2, UP0, 0x80, 0x0", "P1 P2 UP0", "P0"),
        ("DSETP.GT.AND P0, PT, |R2|, +INF , PT", "R2 R3", "P0"),
        ("F2F.F32.F64 R0, R2", "R2 R3", "R0"),
        ("F2I.U64.TRUNC R2, R0", "R0", "R2 R3"),
        ("I2F.F64.S64 R4, R2", "R2 R3", "R4 R5"),
        ("CS2R R2, SRZ", "", "R2 R3"),
        ("SHF.R.S64 R2, RZ, 0x1e, R0", "R0", "R2"),
        ("VOTE.ANY R0, PT, P1", "P1", "R0"),
        ("SHFL.BFLY PT, R3, R2, 0x1, 0x1f", "R2", "R3"),
        ("LDG.E.64.SYS R2, [R4+-0x8]", "R4 R5", "R2 R3"),
        ("LDG.E R2, desc[UR6][R4.64+0x10]", "R4 R5 UR6 UR7", "R2"),
        ("LDG.E.128 R0, [R4.U32+UR4], !P0", "R4 P0 UR4 UR5", "R0 R1 R2 R3"),
        ("STS.64 [R0.X8+UR4], R2", "R0 R2 R3 UR4", ""),
        ("ATOMG.E.CAS.64.STRONG.GPU PT, R2, [R4], R8, R10", "R4 R5 R8 R9 R10 R11", "R2 R3"),
        ("LDSM.16.M88.2 R4, [R0]", "R0", "R4 R5"),
        ("HMMA.1688.F32 R4, R0, R2, R8", "R0 R1 R2 R8 R9 R10 R11", "R4 R5 R6 R7"),
        ("TEX.LL R6, R4, R0, R2, UR4, 0x0, 2D, 0x7", "R0 R1 R2 UR4 UR5", "R4 R5 R6"),
        ("IADD.64 R2, R4, UR4", "R4 R5 UR4 UR5", "R2 R3"),
        (
            "HGMMA.64x8x16.F32 R28, gdesc[UR4].tnspB, R28",
            "R28 R29 R30 R31 UR4 UR5 UR6 UR7",
            "R28 R29 R30 R31",
        ),
        ("UBLKCP.S.G [UR6], [UR4], UR9, desc[UR12]", "UR4 UR5 UR6 UR7 UR9 UR12 UR13", ""),
        ("UBLKRED.G.S.ADD.F32.RN [UR4], [UR6], UR8", "UR4 UR5 UR6 UR8", ""),
        ("UBLKPF.L2 [UR4], UR8", "UR4 UR5 UR8", ""),
        ("UTMALDG.2D.MULTICAST [UR16], [UR6], UR4", "UR4 UR6 UR7 UR16 UR17 UR18 UR19", ""),
        ("UTMASTG.3D [UR8], [UR4]", "UR4 UR5 UR8 UR9 UR10 UR11", ""),
        ("UTMAPF.L2.1D [UR18], [UR6]", "UR6 UR7 UR18", ""),
        ("UTMACCTL.PF [UR6]", "UR6 UR7", ""),
        ("SYNCS.EXCH.64 URZ, [UR8], UR4", "UR4 UR5 UR8", ""),
        ("SYNCS.ARRIVE.TRANS64.OPTOUT R4, [R7+UR6], R2", "R2 R7 UR6", "R4 R5"),
        ("SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR7], R0", "R0 UR7", "P0"),
        ("SYNCS.CCTL.IVALL", "", ""),
        ("ARRIVES.LDGSTSBAR.64.ARVCNT [UR6]", "UR6", ""),
        ("USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0xe8", "", "UP0"),
        ("CCTL.E.C.LDCU.IV.DEEP [UR8]", "UR8 UR9", ""),
        ("RPCMOV.32 Rpc.HI, R11", "R11", ""),
    ],
)
def test_registers(line, reads, writes):
    instruction = one(line)
    assert (names(instruction.reads), names(instruction.writes)) == (reads, writes)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("FFMA R0, R1, R2, R3", Kind.MAD),
        ("IMAD R0, R1, R2, R3", Kind.MAD),
        ("HFMA2.MMA R0, R1, R2, R3", Kind.MAD),
        ("IMAD.MOV.U32 R0, RZ, RZ, R3", Kind.MOVE),
        ("HFMA2.MMA R0, -RZ, RZ, 0, 2.384185791015625e-07", Kind.MOVE),
        ("IMAD.SHL.U32 R0, R1, 0x4, RZ", Kind.ARITHMETIC),
        ("IMAD.IADD R0, R1, 0x1, R3", Kind.ARITHMETIC),
        ("LDC R0, c[0x0][0x28]", Kind.MOVE),
        ("LDC R0, c[0x3][R2+0x8]", Kind.SEND),
    ],
)
def test_idioms_are_what_they_do(line, kind):
    assert one(line).kind is kind


@pytest.mark.parametrize(
    ("line", "access", "space", "size"),
    [
        ("LDG.E.U16 R0, [R2.64]", Access.LOAD, Space.GLOBAL, 2),
        ("LDS.128 R4, [UR4+0x10]", Access.LOAD, Space.LOCAL, 16),
        ('STL.64 [R1+0x8], R2 (*"SpillRefill"*)', Access.STORE, Space.SCRATCH, 8),
        ("LD.E R0, [R2.64]", Access.LOAD, Space.UNKNOWN, 4),
        ("REDG.E.ADD.F32.FTZ.RN.STRONG.GPU [R2], R0", Access.ATOMIC, Space.GLOBAL, 4),
        ("SUST.P.2D.IGN [R0], R4, 0x0, 0xe", Access.STORE, Space.IMAGE, 16),
        ("BAR.SYNC 0x0", Access.BARRIER, Space.NONE, None),
    ],
)
def test_messages(line, access, space, size):
    message = one(line).message
    assert (message.access, message.space, message.bytes_per_address) == (access, space, size)


def test_a_bulk_copy_is_a_send_that_claims_no_size():
    copy = one("UTMALDG.2D [UR16], [UR6]")
    assert (copy.kind, copy.message.bytes_per_address) == (Kind.SEND, None)
    assert "from global to local memory" in explain(copy, "sass")


def test_constants_and_uniform_registers_are_the_same_in_all_lanes():
    sources = one("FFMA R0, R1, c[0x0][0x10], UR4").sources
    assert [(each.text, each.broadcast) for each in sources] == [
        ("UR4", True),
        ("R1", False),
        ("c[0x0][0x10]", True),
    ]


@given(
    st.integers(0, 15), st.integers(0, 1), *[st.sampled_from([*range(6), 7])] * 2, st.sets(st.integers(0, 5))
)
def test_control_bits(stall, yields, written, read, waits):
    bits = stall | yields << 4 | written << 5 | read << 8 | sum(1 << 11 + each for each in waits)
    (program,) = read_programs(listing(["LDS R0, [R1]"], controls=[bits | 0b1111 << 17]))
    (load,) = program.instructions
    assert load.sync[:3] == (
        None if written == 7 else written,
        None if read == 7 else read,
        tuple(sorted(waits)),
    )
    assert (f"?stall={stall}" in load.text) == (stall > 1)
    assert (load.line, load.last_line) == (3, 4)


def test_a_wait_mask_holds_up_an_instruction_that_reads_no_loaded_register():
    def cycles(wait):
        free = 7 << 5 | 7 << 8
        lines = ["LDG.E R0, [R2.64]", "MOV R4, 0x1", "MOV R5, R4", "EXIT"]
        (program,) = read_programs(listing(lines, controls=[2 << 5 | 7 << 8, free | wait << 11, free, free]))
        return analyse_as_stated(program).result.estimated.cycles

    assert cycles(wait=1 << 2) > 100 > cycles(wait=1 << 3)


def test_the_forms_of_nvdisasm_and_cuobjdump_agree():
    labelled = listing([line.replace("0x20", "`(.L_x_0)") if "BRA" in line else line for line in LOOP], "")
    labelled = labelled.replace("        /*0020*/", ".L_x_0:\n        /*0020*/")
    texts = [
        listing(LOOP, controls=[0x7E1] * len(LOOP)) + "\t\t..........\n",
        '\t.target sm_90a\n//------- .text.sum -------\n\t.section .text.sum,"ax"\nsum:\n' + labelled,
        "".join(f"> {line}\r\n" for line in listing(LOOP, controls=[0x7E1] * len(LOOP)).splitlines()),
    ]
    for text in texts:
        (program,) = read_programs(text)
        assert (program.name, program.generation, program.fragment) == ("sum", "sm_90", False)
        assert [each.targets for each in program.instructions if each.targets] == [(2,)]
        counted = analyse_as_stated(program).result.counted
        assert (counted.instructions, counted.sends, counted.mads) == (9, 2, 1)


def test_every_function_of_a_file_has_its_architecture():
    text = "\t.target sm_86\n" + "".join(listing(LOOP, f"\t.section .text.{name},\n") for name in "ab")
    assert [(each.name, each.generation) for each in read_programs(text)] == [("a", "sm_86"), ("b", "sm_86")]


@pytest.mark.parametrize(
    ("used", "lanes", "limit", "threads"),
    [(14, 256, 32, 16), (14, 32, 32, 8), (167, 128, 168, 3), (167, 256, 168, 2), (169, 256, 255, 2)],
)
def test_registers_and_small_workgroups_limit_occupancy(used, lanes, limit, threads):
    (program,) = read_programs(listing(LOOP, f"Function : f\n.target sm_90\n// Used {used} registers\n"))
    estimated = launched(program, lanes).result.estimated
    assert (program.reported.registers, estimated.register_limit, estimated.hot_loop.threads) == (
        used,
        limit,
        threads,
    )


def test_a_uniform_load_is_no_fault_where_there_are_no_block_loads():
    (program,) = read_programs(listing(["MOV R0, RZ", *LOOP[1:]]))
    result = analyse_as_stated(program).result
    assert [load.uniform for load in result.loads] == [True]
    assert "per-lane-uniform-load" not in [finding.id for finding in result.findings]
    assert [load.uniform for load in analyse_as_stated(read_programs(listing(LOOP))[0]).result.loads] == [
        None
    ]


@given(st.integers(0, len(LOOP) - 1))
def test_a_line_left_out_is_noticed(dropped):
    lines = listing(LOOP).splitlines()
    (program,) = read_programs("\n".join(lines[: 2 + dropped] + lines[3 + dropped :]))
    assert program.fragment
    assert [each.after_gap for each in program.instructions].count(True) == (0 < dropped < len(LOOP) - 1)


@pytest.mark.parametrize(
    "line",
    [
        "FROB R0, R1",
        "FFMA R0, R1",
        "MOV R300, R1",
        "LDG.E.128 R254, [R2]",
        "LDG.E R0, R2",
        "MOV R0, $x",
        "UTMALDG [UR8], [UR4]",
        "UBLKCP.S.G [UR8]",
        "SYNCS.EXCH.64 URZ",
    ],
)
def test_what_is_not_understood_is_marked(line):
    (program,) = read_programs(listing([*LOOP[:3], line, *LOOP[4:]]))
    assert (program.unparsed_lines, program.fragment) == ([6], True)


@pytest.mark.parametrize(
    "text",
    [
        "NOTE R1 is the stack pointer",
        "EXIT the loop early",
        "ld.global.f32 %f1, [%rd2];",
        "/*0010*/ int x = 1;",
    ],
)
def test_near_misses(text):
    assert read_programs(text) == []


@given(st.data())
def test_damage_never_raises(data):
    text = listing(LOOP, controls=[0x7E1] * len(LOOP))
    start = data.draw(st.integers(0, len(text)))
    stop = data.draw(st.integers(start, start + 12))
    for program in read_programs(
        text[:start] + data.draw(st.text("RUP0x9[]., ;@!`(\n", max_size=4)) + text[stop:]
    ):
        assert analyse_as_stated(program).result.counted.instructions <= len(LOOP) + 1


def test_pieces_meanings_and_lexer():
    text = listing(LOOP, controls=[2 << 5 | 7 << 8] * len(LOOP))
    (program,) = read_programs(text)
    for each in program.instructions:
        assert "".join(piece.text for piece in pieces_of(each, "sass")) == each.text
        assert explain(each, "sass")
    pieces = pieces_of(program.instructions[2], "sass")
    assert next(piece.registers for piece in pieces if piece.role == "register") == (4, 5, 6, 7)
    assert [piece.token for piece in pieces if piece.role == "scoreboard"] == [2]
    tokens = list(SassLexer().get_tokens(text))
    assert Error not in dict(tokens)
    assert (Keyword, "LDG.E.128") in tokens
