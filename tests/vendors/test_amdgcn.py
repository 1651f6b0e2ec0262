import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.token import Error, Keyword

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.dialects.amd.vocabulary import FILES, NAMED
from isatool.isa.model import Access, Kind, Space
from isatool.isa.pieces import pieces_of
from isatool.isa.read import read_programs
from isatool.report.lexers.amd import AmdGcnLexer
from isatool.report.prose.instruction import explain

NAMES = {
    **{register: f"{file}{number}" for file in "vs" for number, register in enumerate(FILES[file])},
    **{NAMED[name][0]: name for name in ("vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "scc", "m0")},
}
LOOP = """\
\ts_load_b128 s[4:7], s[0:1], 0x0
\ts_waitcnt lgkmcnt(0)
{label}
\tbuffer_load_b128 v[4:7], v0, s[4:7], 0 offen
\ts_waitcnt vmcnt(0)
\tv_fmac_f32_e32 v1, s2, v4
\tv_add_nc_u32_e32 v0, 16, v0
\tv_cmp_gt_u32_e32 vcc_lo, 0x400, v0
\ts_cbranch_vccnz {target}
\tbuffer_store_b32 v1, v0, s[4:7], 0 offen
\ts_endpgm
"""
ACO = "BB0:\n" + LOOP.format(label="BB1:", target="BB1    ; bfa4fff8")
LLVM = (
    '\t.amdgcn_target "amdgcn-amd-amdpal--gfx1100"\n\t.type\tsum,@function\nsum:   ; @sum\n; %bb.0:\n'
    + LOOP.format(label=".LBB0_1:   ; =>This Inner Loop Header: Depth=1", target=".LBB0_1")
    + "\t.section\t.rodata\n\t\t.amdhsa_wavefront_size32 1\n.Lfunc_end0:\n; NumVgprs: 8\n; ScratchSize: 0\n"
)


def program_of(lines, processor="gfx1100", lanes=32):
    header = f"; Kernel: k\n; Processor: {processor}\n; Wave size: {lanes}\n"
    (program,) = read_programs(header + "\n".join(["v_mov_b32 v99, 0", *lines, "s_endpgm"]))
    return program


def instructions_of(lines, **options):
    program = program_of(lines, **options)
    assert program.unparsed_lines == []
    return program.instructions[1:-1]


def names(footprint):
    return {NAMES[register] for register, _ in footprint}


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ("v_fmac_f32_e32 v0, s1, v2", "v0 s1 v2", "v0"),
        ("v_fma_f64 v[0:1], -|v[2:3]|, 2.0, neg(s[4:5]) clamp", "v2 v3 s4 s5", "v0 v1"),
        ("v_add_co_ci_u32_e32 v1, vcc_lo, s1, v3, vcc_lo", "s1 v3 vcc_lo", "v1 vcc_lo"),
        ("v_mad_u64_u32 v[0:1], null, s0, v2, v[4:5]", "s0 v2 v4 v5", "v0 v1"),
        ("v_cmpx_gt_i32_e32 16, v0", "v0", "exec_lo"),
        ("v_div_fmas_f32 v0, v1, v2, v3", "v1 v2 v3 vcc_lo", "v0"),
        ("v_writelane_b32 v0, s1, 3", "v0 s1", "v0"),
        ("v_dual_fmac_f32 v0, v1, v2 :: v_dual_cndmask_b32 v3, 0, v4", "v0 v1 v2 v4 vcc_lo", "v0 v3"),
        ("s_addc_u32 s1, s1, 0", "s1 scc", "s1 scc"),
        ("s_mul_i32 s0, s1, s2", "s1 s2", "s0"),
        ("s_addk_i32 s0, 0x100", "s0", "s0 scc"),
        ("s_cmp_lt_i32 s0, s1", "s0 s1", "scc"),
        ("s_and_saveexec_b32 s0, vcc_lo", "vcc_lo exec_lo", "s0 exec_lo scc"),
        ("s_buffer_load_b64 s[0:1], s[4:7], s2 offset:0x10", "s2 s4 s5 s6 s7", "s0 s1"),
        ("global_store_b64 v0, v[2:3], s[0:1] offset:-8", "v0 v2 v3 s0 s1", ""),
        ("global_atomic_add_u32 v1, v[2:3], v4, off glc", "v2 v3 v4", "v1"),
        ("global_atomic_add_u32 v[2:3], v4, off", "v2 v3 v4", ""),
        ("ds_write2_b32 v0, v1, v2 offset1:4", "v0 v1 v2", ""),
        ("image_load v[0:1], [v4, v6], s[0:1] dmask:0x3 dim:SQ_RSRC_IMG_2D", "v4 v6 s0 s1", "v0 v1"),
    ],
)
def test_registers(line, reads, writes):
    (instruction,) = instructions_of([line])
    assert (names(instruction.reads), names(instruction.writes)) == (set(reads.split()), set(writes.split()))


@pytest.mark.parametrize(
    ("line", "access", "space", "block", "size"),
    [
        ("s_load_dwordx4 s[0:3], s[4:5], 0x0", Access.LOAD, Space.CONSTANT, True, 16),
        ("global_load_ubyte v0, v[2:3], off", Access.LOAD, Space.GLOBAL, False, 1),
        ("buffer_store_b16 v0, v1, s[0:3], 0 offen", Access.STORE, Space.GLOBAL, False, 2),
        ("buffer_load_dword v0, off, s[0:3], 0 ; 4-byte Folded Reload", Access.LOAD, Space.SCRATCH, False, 4),
        ("scratch_store_b64 off, v[0:1], off offset:8", Access.STORE, Space.SCRATCH, False, 8),
        ("ds_load_2addr_b64 v[0:3], v4 offset1:1", Access.LOAD, Space.LOCAL, False, 16),
        ("ds_add_rtn_u32 v0, v1, v2", Access.ATOMIC, Space.LOCAL, False, 4),
        ("flat_load_dword v0, v[2:3]", Access.LOAD, Space.UNKNOWN, False, 4),
        ("image_sample_lz v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf", Access.LOAD, Space.SAMPLER, False, 16),
        ("s_barrier_signal -1", Access.BARRIER, Space.NONE, False, None),
    ],
)
def test_messages(line, access, space, block, size):
    message = instructions_of([line])[0].message
    assert (message.access, message.space, message.block, message.bytes_per_address) == (
        access,
        space,
        block,
        size,
    )


def test_spellings_of_one_operation_agree():
    mads = instructions_of(["v_mac_f32 v0, v1, v2", "v_fma_f32 v0, v1, v2, v0", "v_fmac_f32_e64 v0, v1, v2"])
    assert {(each.opcode, each.kind, each.sources[0].text) for each in mads} == {("v_fma", Kind.MAD, "v0")}


def test_a_pair_of_mads_is_twice_the_work():
    both, mixed = instructions_of(
        [
            "v_dual_fmac_f32 v0, v1, v2 :: v_dual_fmac_f32 v3, v4, v5",
            "v_dual_mov_b32 v0, 0 :: v_dual_fmac_f32 v3, v4, v5",
        ]
    )
    assert [(each.kind, each.width) for each in (both, mixed)] == [(Kind.MAD, 64), (Kind.MAD, 32)]


def awaited(lines, **options):
    """For each wait, the places of the instructions that it waits for."""
    instructions = instructions_of(lines, **options)
    places = {each.sync.sets: place for place, each in enumerate(instructions)}
    waits = (each.sync.waits_for_results for each in instructions if each.kind is Kind.WAIT)
    return [sorted(places[token] for token in tokens) for tokens in waits]


@given(st.lists(st.sampled_from(["vm", "lgkm"]), max_size=20), st.integers(0, 8))
def test_a_count_leaves_the_latest_of_its_own_kind_in_flight(kinds, count):
    loads = {"vm": "global_load_b32 v0, v1, s[0:1]", "lgkm": "ds_load_b32 v0, v1"}
    counted = [place for place, kind in enumerate(kinds) if kind == "vm"]
    done = max(len(counted) - count, 0)
    lines = [*map(loads.get, kinds), f"s_waitcnt vmcnt({count})", "s_waitcnt vmcnt(0)"]
    assert awaited(lines) == [counted[:done], counted[done:]]


def test_counters_of_each_generation():
    mixed = ["global_load_dword v0, v1, s[0:1]", "global_store_dword v1, v2, s[0:1]", "s_waitcnt vmcnt(1)"]
    assert (awaited(mixed, processor="gfx906", lanes=64), awaited(mixed)) == ([[0]], [[]])
    loads = ["global_load_b32 v0, v1, s[0:1]"] * 2 + ["ds_load_b32 v0, v1", "s_load_b32 s0, s[0:1], 0x0"]
    assert awaited([*loads, "s_wait_loadcnt_dscnt 0x100", "s_wait_kmcnt 0x0"], processor="gfx1201") == [
        [0, 2],
        [3],
    ]


def test_a_wait_sees_the_loads_of_the_pass_before():
    assert awaited(
        ["BB1:", "s_waitcnt vmcnt(0)", "global_load_b32 v0, v1, s[0:1]", "s_cbranch_scc1 BB1"]
    ) == [[1]]


@pytest.mark.parametrize(
    ("narrowing", "uniform"),
    [
        ([], True),
        (["s_and_saveexec_b32 s4, vcc_lo"], None),
        (["s_mov_b32 exec_lo, vcc_lo", "s_cbranch_execz BB2"], None),
    ],
)
def test_an_address_that_only_some_lanes_change_is_not_uniform(narrowing, uniform):
    lines = ["v_mov_b32 v1, 0", "v_cmp_gt_u32 vcc_lo, 4, v0", *narrowing, "v_mov_b32 v1, 16", "BB2:"]
    lines += ["s_mov_b32 exec_lo, -1", "buffer_load_b128 v[4:7], v1, s[0:3], 0 offen"]
    assert [load.uniform for load in analyse_as_stated(program_of(lines)).result.loads] == [uniform]


def test_the_forms_of_llvm_aco_and_objdump_agree():
    lines = LOOP.format(label="", target="65530").replace("\n\n", "\n").splitlines()
    objdump = "0000000000001000 <sum>:\n" + "".join(
        f"{line}   // {0x1000 + 4 * index:012X}: BF800000\n" for index, line in enumerate(lines)
    )
    for text in (ACO, LLVM, objdump, "".join(f"> {line}\r\n" for line in LLVM.splitlines())):
        (program,) = read_programs(text)
        assert (program.generation, program.simd_width, program.fragment) == ("gfx1100", 32, False)
        assert [each.targets for each in program.instructions if each.targets] == [(2,)]
        counted = analyse_as_stated(program).result.counted
        assert (counted.instructions, counted.sends, counted.mads) == (10, 3, 1)
    (program,) = read_programs(LLVM)
    assert (program.name, program.reported.registers, program.reported.spills) == ("sum", 8, 0)


def test_a_wave_size_that_nothing_shows_is_unknown():
    (program,) = read_programs("v_add_nc_u32_e32 v0, v1, v2\ns_endpgm")
    assert (program.simd_width, program.fragment) == (None, True)


@pytest.mark.parametrize(("lanes", "limit", "threads"), [(32, 120, 12), (64, 108, 7)])
def test_a_wider_wave_takes_more_of_the_register_file(lanes, limit, threads):
    estimated = analyse_as_stated(program_of([], lanes=lanes)).result.estimated
    assert (estimated.register_limit, estimated.hot_loop.threads) == (limit, threads)


def test_scalar_arithmetic_runs_beside_vector_arithmetic():
    def issue_bound(line):
        loop = ["BB1:", *["v_add_f32 v1, v2, v3", line] * 20, "s_cbranch_scc1 BB1"]
        return analyse_as_stated(program_of(loop, "gfx906", 64)).result.estimated.hot_loop.bounds["issue"][0]

    assert issue_bound("v_mul_f32 v4, v2, v3") == 2 * issue_bound("s_mul_i32 s0, s1, s2")


def test_repeats_are_counted():
    assert len(instructions_of(["s_nop 0 ; bf800000", "(then repeated 3 times)"])) == 4


@pytest.mark.parametrize(
    "line",
    ["v_fma_f32 v0, v1", "v_mov_b32 v256, 0", "v_add_f32 v0, v1, q", "(invalid instruction) ; f4281a04"],
)
def test_what_is_not_understood_is_marked(line):
    program = program_of([line])
    assert (program.unparsed_lines, program.fragment) == ([5], True)


@pytest.mark.parametrize(
    "text", ["v_position = v0 * 2;", "s_waitcnt is what stalls", "v_add_f32 takes two", "image_load(v0, v1)"]
)
def test_near_misses(text):
    assert read_programs(text) == []


@given(st.data(), st.sampled_from([ACO, LLVM]))
def test_damage_never_raises(data, text):
    start = data.draw(st.integers(0, len(text)))
    stop = data.draw(st.integers(start, start + 12))
    for program in read_programs(
        text[:start] + data.draw(st.text("vs09x[]:, ;(\n", max_size=4)) + text[stop:]
    ):
        assert analyse_as_stated(program).result.counted.instructions <= 11


def test_pieces_meanings_and_lexer():
    (program,) = read_programs(ACO)
    for each in program.instructions:
        assert "".join(piece.text for piece in pieces_of(each, "amdgcn")) == each.text
        assert explain(each, "amdgcn")
    pieces = pieces_of(program.instructions[2], "amdgcn")
    assert next(piece.registers for piece in pieces if piece.role == "register") == (4, 5, 6, 7)
    tokens = list(AmdGcnLexer().get_tokens(LLVM))
    assert Error not in dict(tokens)
    assert (Keyword, "v_fmac_f32_e32") in tokens
