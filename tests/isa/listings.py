"""Small listings in each syntax, and helpers to look at what was read from them."""

from msgspec.structs import replace

from isatool.isa.model import RegisterFile
from isatool.isa.read import read_programs

ACC, FLAG, ADDRESS, SCALAR = (
    RegisterFile.ACCUMULATOR,
    RegisterFile.FLAG,
    RegisterFile.ADDRESS,
    RegisterFile.SCALAR,
)
WHOLE_32, WHOLE_64 = 2**32 - 1, 2**64 - 1

CLASSIC = """\
Native code for unnamed compute shader (null) (src_hash 0x0badcafe) (sha1 0123456789abcdef)
SIMD16 shader: 9 instructions. 1 loops. 700 cycles. 0:0 spills:fills, 2 sends, scheduled with mode none. \
Promoted 0 constants. Compacted 160 to 152 bytes (5%)
   START B0 (20 cycles)
mov(16)         g20<1>F         0x3f000000F     /* 0.5F */      { align1 1H };
   END B0 ->B1
   START B1 <-B0 <-B2 (60 cycles)

LABEL1:
cmp.ge.f0.0(16) null<1>D        g4<8,8,1>D      g1.2<0,1,0>D    { align1 1H @1 };
(+f0.0) break(16) JIP:  LABEL0          UIP:  LABEL0            { align1 1H };
   END B1 ->B3 ->B2
   START B2 <-B1 (600 cycles)
send(16)        g30UD           g4UD            nullUD          0x04205e03                0x00000000
                            dp data 1 MsgDesc: (untyped surface read, Surface = 3, SIMD16, Mask = 0xe) \
mlen 2 ex_mlen 0 rlen 2 { align1 1H $2 };
sync nop(1)                     null<0,1,0>UB                   { align1 WE_all 1N $2.dst };
mad(16)         g20<1>F         g20<8,8,1>F     g30<8,8,1>F     -g2.1<0,1,0>F { align1 1H };
add(16)         g4<1>D          g4<8,8,1>D      -4D             { align1 1H $2.src compacted };

LABEL0:
while(16)       JIP:  LABEL1                                    { align1 1H };
   END B2 ->B1
   START B3 <-B1 (20 cycles)
mov(8)          g127<1>UD       g0<8,8,1>UD                     { align1 WE_all 1Q };
send(16)        nullUD          g127UD          nullUD          0x02000000                0x00000000
                            thread_spawner MsgDesc: mlen 1 ex_mlen 0 rlen 0 { align1 WE_all 1H @1 EOT };
   END B3
"""

DOTTED = """\
Native code for unnamed compute shader  (src_hash 0x0badcafe0badcafe) (blake3 0123456789abcdef)
SIMD16 shader: 9 instructions. 1 loops. 700 cycles. 0:0 spills:fills, 2 sends, scheduled with mode none. \
Promoted 0 constants. GRF registers: 128. Compacted 160 to 152 bytes (5%)
        mov (16)                  r20:f         0x3f000000:f

L0:
        cmp (16)       (ge)f0.0   null:d        r4:d          r1.2<0>:d     {@1}
(f0.0)  break (16)                jip:L1        uip:L1
        send.hdc1 (16)            r30    r4     null   0x00000000   0x04205E03  {$2}  // wr:2+0, rd:2
(W)     sync.nop (1)              null                                      {$2.dst}
        mad (16)                  r20:f         r20:f         r30:f         -r2.1<0>:f
        add (16)                  r4:d          r4:d          -4:d          {Compacted,$2.src}

L1:
        while (16)                L0
(W)     mov (8)                   r127          r0
(W)     send.ts (16)              null   r127   null   0x00000000   0x02000000  {EOT,@1}
"""

IGA = """\
//.kernel accumulate
//.platform TGLLP
//.thread_config numGRF=128, numAcc=2, numSWSB=16
//.instCount 10

//.declare V0033 (41)  rf=r size=32 type=d align=16 words (r4.0)
// B000: Preds:{},  Succs:{B001}
_main:
        mov (16|M0)              r20.0<1>:f    0.5:f                                     // $1
_0_004:
        cmp (16|M0)   (ge)f0.0   null<1>:d     r4.0<8;8,1>:d     r1.2<0;1,0>:d    {@1}   // $2
(f0.0)  break (16|M0)            _0_005        _0_005                                    // $3
        send.dc1 (16|M0)         r30    r4     null    0x0     0x04205E03   {$2} // wr:2+0, rd:2 // $4
(W)     sync.nop                 null                                       {$2.dst}
        mad (16|M0)              r20.0<1>:f    r20.0<8;1>:f      r30.0<8;1>:f     -r2.1<0>:f
        add (16|M0)              r4.0<1>:d     r4.0<8;8,1>:d     -4:d       {Compacted,$2.src}
_0_005:
        while (16|M0)            _0_004
(W)     mov (8|M0)               r127.0<1>:ud  r0.0<8;8,1>:ud
(W)     send.ts (16|M0)          null   r127   null    0x0     0x02000000   {EOT,@1} // end of thread

//.BankConflicts: 3
"""

SAME_PROGRAM = {"classic": CLASSIC, "dotted": DOTTED, "iga": IGA}


def program_of(text, generation=None):
    (program,) = read_programs(text, generation)
    return program


def last_of(text, generation="gen12"):
    program = program_of(text, generation)
    assert program.unparsed_lines == []
    return program.instructions[-1]


def registers(footprint):
    return sorted(register for register, _ in footprint)


def meaning(program):
    """All but the spelling and the place in the text."""
    return [
        (
            (each.opcode, each.kind, each.width, each.lane_offset, each.all_lanes, each.predicated),
            (sorted(each.reads), sorted(each.writes), each.sync, each.message, each.condition),
            (each.targets, each.falls_through, each.after_gap),
            [replace(source, text="") for source in each.sources],
        )
        for each in program.instructions
    ]


def body_of(text):
    """The listing without its header."""
    return text.split("\n", 2 if text.startswith("Native") else 7)[-1]
