"""SASS's operations, by the first part of the mnemonic. NVIDIA names them, but does not define operands."""

from typing import NamedTuple

from isatool.isa.model import Access, Kind, Space


class Opcode(NamedTuple):
    kind: Kind
    type: str
    meaning: str
    uniform: bool = False
    """Runs once for the warp, on the uniform datapath."""


def _group(kind: Kind, type: str, **meanings: str) -> dict[str, Opcode]:
    """In a name, two underscores part the mnemonics that share a meaning."""
    return {name: Opcode(kind, type, text) for names, text in meanings.items() for name in names.split("__")}


def _floats(letter: str, type: str, suffix: str = "") -> dict[str, Opcode]:
    values = {"f32": "floats", "f64": "doubles", "f16": "pairs of halves"}[type]
    operations = {
        "FMA": (Kind.MAD, f"Multiplies and adds {values}, with one rounding."),
        "ADD": (Kind.ARITHMETIC, f"Adds {values}."),
        "MUL": (Kind.ARITHMETIC, f"Multiplies {values}."),
        "MNMX": (Kind.ARITHMETIC, f"Takes the lesser or the greater of two {values}."),
        "SET": (Kind.ARITHMETIC, f"Compares {values} into a register."),
        "SETP": (Kind.ARITHMETIC, f"Compares {values} into a predicate."),
    }
    return {letter + name + suffix: Opcode(kind, type, text) for name, (kind, text) in operations.items()}


MESSAGES = {
    **dict.fromkeys(("LDG", "LDGMC", "LDGSTS"), (Access.LOAD, Space.GLOBAL)),
    **dict.fromkeys(("LDS", "LDSM"), (Access.LOAD, Space.LOCAL)),
    **dict.fromkeys(("STS", "STSM", "STAS"), (Access.STORE, Space.LOCAL)),
    **dict.fromkeys(("ATOMG", "REDG"), (Access.ATOMIC, Space.GLOBAL)),
    **dict.fromkeys(("ATOMS", "REDAS"), (Access.ATOMIC, Space.LOCAL)),
    **dict.fromkeys(("ATOM", "RED"), (Access.ATOMIC, Space.UNKNOWN)),
    **dict.fromkeys(("SUATOM", "SURED"), (Access.ATOMIC, Space.IMAGE)),
    **dict.fromkeys(("TEX", "TLD", "TLD4", "TXD", "TMML", "TXQ"), (Access.LOAD, Space.SAMPLER)),
    "STG": (Access.STORE, Space.GLOBAL),
    "LD": (Access.LOAD, Space.UNKNOWN),
    "ST": (Access.STORE, Space.UNKNOWN),
    "LDL": (Access.LOAD, Space.SCRATCH),
    "STL": (Access.STORE, Space.SCRATCH),
    "SULD": (Access.LOAD, Space.IMAGE),
    "SUST": (Access.STORE, Space.IMAGE),
    "BAR": (Access.BARRIER, Space.NONE),
    "MEMBAR": (Access.FENCE, Space.GLOBAL),
}
"""SASS calls a workgroup's memory shared, and a lane's scratch memory local."""

ASYNCHRONOUS = _group(
    Kind.SEND,
    "u32",
    UBLKCP="Starts a copy of a run of bytes, to or from local memory.",
    UBLKRED="Starts combining a run of local memory, element by element, with another run.",
    UBLKPF__UTMAPF="Starts fetching a block of global memory into the L2 cache.",
    UTMALDG="Starts a copy of a tensor's tile from global to local memory.",
    UTMASTG="Starts a copy of a tensor's tile from local to global memory.",
    UTMAREDG="Starts combining a tile in local memory, element by element, with a global tensor.",
    SYNCS="Sets up, arrives at or tests a barrier in local memory, which can also count a copy's bytes.",
)

_PER_LANE = {
    **ASYNCHRONOUS,
    **dict.fromkeys(MESSAGES, Opcode(Kind.SEND, "u32", "")),
    **_floats("F", "f32"),
    **_floats("D", "f64"),
    **_floats("H", "f16", "2"),
    **_group(Kind.MAD, "f32", FFMA2="Multiplies and adds pairs of floats."),
    **_group(
        Kind.MAD,
        "s32",
        IMAD="Multiplies and adds integers.",
        IDP__IDP4A="Adds a dot product of small integers.",
    ),
    **_group(
        Kind.ARITHMETIC,
        "f32",
        FADD2="Adds pairs of floats.",
        FMUL2="Multiplies pairs of floats.",
        FMNMX3="Takes the least or the greatest of three floats.",
        FSWZADD="Adds floats across the lanes of a quad.",
        FCHK="Checks whether a division needs the slow path.",
    ),
    **_group(
        Kind.ARITHMETIC,
        "s32",
        IADD__IADD3__VIADD="Adds integers.",
        IMUL="Multiplies integers.",
        LEA="Shifts an integer and adds another: usually an index to a base.",
        ISETP="Compares integers into a predicate.",
        IMNMX__VIMNMX__VIMNMX3__VHMNMX="Takes the least or the greatest value.",
        VIADDMNMX="Adds integers, then takes a minimum or maximum.",
        IABS__VABSDIFF__VABSDIFF4="Takes an absolute value or difference.",
        LOP__LOP3="Any bitwise function of three inputs, given by its truth table.",
        PLOP3__PSETP="A logical function of predicates.",
        SHF__SHL__SHR="Shifts bits, across two registers if need be.",
        PRMT="Picks bytes from two registers.",
        SEL__FSEL="Picks one of two values by a predicate.",
        BMSK__BREV__FLO__POPC__SGXT="Works on the bits of an integer.",
        SHFL__MOVM="Exchanges values between lanes.",
        VOTE__VOTEU="Gathers a predicate from all lanes.",
        MATCH="Finds the lanes that hold the same value.",
        REDUX__CREDUX="Reduces a value over the warp, into a uniform register.",
        ELECT="Picks one lane.",
        QSPC="Tells which address space a pointer is in.",
    ),
    **_group(Kind.MATH, "f32", MUFU="A reciprocal, root, logarithm, exponential or other special function."),
    **_group(
        Kind.MATRIX,
        "f32",
        HMMA__IMMA__DMMA__BMMA__QMMA__OMMA="Multiplies and adds matrices that are spread over the warp.",
        HGMMA__IGMMA__QGMMA__BGMMA="Multiplies and adds matrices, over a group of four warps.",
    ),
    **_group(
        Kind.MOVE,
        "u32",
        MOV="Copies a value.",
        LDC__LDCU="Reads a constant bank, which holds arguments and descriptors.",
        S2R__S2UR__CS2R__CS2UR="Reads a special register, such as a lane's id, or zero.",
        R2UR="Copies a value into a uniform register.",
        P2R__R2P__UP2UR__UR2UP="Copies predicates to or from the bits of a register.",
        B2R__BMOV="Copies the state of a barrier.",
        LEPC__RPCMOV="Copies an address in the code.",
        F2F__F2I__I2F__I2I__F2FP__F2IP__I2FP__I2IP="Converts a number to another type.",
        FRND="Rounds a float to a whole number.",
    ),
    **_group(
        Kind.BRANCH,
        "u32",
        BRA__BRX__BRXU__JMP__JMX__JMXU="Jumps.",
        CALL="Calls a subroutine.",
        RET="Returns from a subroutine.",
        EXIT__KILL="Ends the lanes that run it.",
        BPT="Traps.",
        BSSY="Names the place where lanes that part will meet again.",
        BSYNC__WARPSYNC__ENDCOLLECTIVE="Waits for the lanes that parted.",
        BREAK="Takes lanes out of those that will meet again.",
        FENCE__ERRBAR__CGAERRBAR="Orders this thread's memory accesses.",
        CCTL__CCTLL__CCTLT="Controls a cache.",
        UTMACCTL="Prefetches a tensor map, or drops it from its cache.",
        UTMACMDFLUSH="Closes a group of bulk copies, so that it can be waited for.",
        WARPGROUP__WARPGROUPSET="Orders the matrix operations of a group of warps.",
        UCGABAR_ARV__UCGABAR_WAIT="A barrier for a cluster of workgroups.",
        USETMAXREG="Changes how many registers the warp holds.",
        PREEXIT__ACQBULK="Orders this launch against the one before or after it.",
    ),
    **_group(
        Kind.WAIT,
        "u32",
        NOP="Does nothing.",
        YIELD__NANOSLEEP="Lets other lanes or warps run.",
        DEPBAR="Waits until no more than so many results are due on a scoreboard.",
        LDGDEPBAR__ARRIVES="Closes a group of asynchronous copies, so that it can be waited for.",
    ),
}
_ALSO_UNIFORM = (
    "BMSK BREV F2F F2FP F2I F2IP FADD FFMA FLO FMNMX FMUL FRND FSEL FSET FSETP I2F I2FP I2I I2IP IABS IADD3 "
    "IMAD IMNMX ISETP LDC LEA LEPC LOP LOP3 MOV PLOP3 POPC PRMT PSETP SEL SGXT SHF SHL SHR VIADD VIMNMX"
)
_ONLY_UNIFORM = "LDCU S2UR CS2UR UP2UR UR2UP UBLKCP UBLKRED UBLKPF UTMAPF UTMALDG UTMASTG UTMAREDG"

OPCODES = {
    **_PER_LANE,
    **{
        f"U{name}": _PER_LANE[name]._replace(
            uniform=True, meaning=f"{_PER_LANE[name].meaning} Once for the warp."
        )
        for name in _ALSO_UNIFORM.split()
    },
    **{name: _PER_LANE[name]._replace(uniform=True) for name in _ONLY_UNIFORM.split()},
}

IDIOMS = {
    "IMAD.MOV": Opcode(Kind.MOVE, "u32", "Copies a value, on the multiplier's pipe."),
    "IMAD.IADD": Opcode(Kind.ARITHMETIC, "s32", "Adds integers, on the multiplier's pipe."),
    "IMAD.SHL": Opcode(Kind.ARITHMETIC, "s32", "Shifts left, on the multiplier's pipe."),
    "HFMA2.MOV": Opcode(Kind.MOVE, "u32", "Sets a register to a constant, on the half-precision pipe."),
    "HADD2.F32": Opcode(Kind.MOVE, "f32", "Converts a half to a float."),
}
"""Compilers use idle pipes for simple jobs. These are not the arithmetic that their mnemonics say."""
