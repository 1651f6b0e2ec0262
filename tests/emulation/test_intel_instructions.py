"""Intel's instructions, on short listings whose results are worked out in Python."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.emulation.intel.decoding import TYPES, read_code, read_operand
from isatool.emulation.intel.kernel import IntelKernel
from isatool.emulation.threads import Budget, NotEmulated, Threads

LANES = 8
INTEGERS = ["ub", "b", "uw", "w", "ud", "d", "uq", "q"]


def run(text, threads=1, **inputs):
    """`r2=values` fills a register, of 64 bytes, in each thread. A semicolon and a space end a line."""
    code = read_code(text.replace("; ", "\n") + "\nsend (1|M0)")
    batch = Threads(np.zeros((1, 3), int), np.ones(1), threads, LANES, Budget(1e5))
    state = SimpleNamespace()

    def dispatch(registers, memory):
        for name, values in inputs.items():
            rows = np.tile(np.atleast_2d(values), (batch.count // len(np.atleast_2d(values)), 1))
            registers.view("r", 64 * int(name[1:]), rows.dtype, rows.shape[1])[:] = rows
        state.read = lambda number, dtype, count=LANES: (
            registers.view("r", 64 * number, dtype, count)[:threads].squeeze().tolist()
        )
        return lambda instruction: batch.end

    kernel = IntelKernel(SimpleNamespace(register_bytes=64), None, code, dispatch)
    with np.errstate(all="ignore"):
        state.counts = batch.run(len(code.instructions), kernel.start(batch, None))
    return state


def floats(*values, dtype="f4"):
    return np.resize(np.array(values, dtype), LANES)


@st.composite
def integers(draw, types=INTEGERS):
    name = draw(st.sampled_from(types))
    limits = np.iinfo(TYPES[name])
    values = st.integers(limits.min, limits.max) | st.sampled_from([limits.min, limits.max])
    return name, np.array(draw(st.lists(values, min_size=LANES, max_size=LANES)), TYPES[name])


def wrapped(value, name):
    limits = np.iinfo(TYPES[name])
    return (value - limits.min) % 2**limits.bits + limits.min


@given(
    st.sampled_from([0, 1, 2, 4, 8, 16]),
    st.sampled_from([1, 2, 4, 8]),
    st.sampled_from([0, 1, 2, 4]),
    st.sampled_from([1, 2, 4]),
    st.integers(0, 7),
    st.booleans(),
)
def test_a_region_picks_rows_and_columns(vertical, row, horizontal, stride, sub, is_indirect):
    source = f"r[a0.1, {2 * sub - 64}]" if is_indirect else f"r10.{sub}"
    state = run(
        "(W) mov (1|M0) a0.1<1>:uw 704:uw; "
        f"mov (8|M0) r2.1<{stride}>:uw {source}<{vertical};{row},{horizontal}>:uw",
        r2=np.full(32, 999, "u2"),
        r10=np.arange(128, dtype="u2"),
    )
    expected = [999] * 32
    for lane in range(LANES):
        expected[1 + lane * stride] = sub + lane // row * vertical + lane % row * horizontal
    assert state.read(2, "u2", 32) == expected


def test_each_channel_may_have_its_own_address():
    state = run(
        "mov (8|M0) a0.0<1>:uw r1.0<1;1,0>:uw; mov (8|M0) r2.0<1>:d r[a0.0, 640]<1,0>:d; "
        "(W) mov (2|M0) r[a0.1, 128]<2>:d -1:w",
        r1=np.array([28, 0, 4, 4, 8, 20, 16, 12], "u2"),
        r10=np.arange(8, dtype="i4") * 100_000,
    )
    assert state.read(2, "i4") == [-1, 0, -1, 100_000, 200_000, 500_000, 400_000, 300_000]


OPERATIONS = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "avg": lambda a, b: (a + b + 1) >> 1,
    "sel (lt)f0.0": min,
    "sel (ge)f0.0": max,
}


@given(
    st.sampled_from(list(OPERATIONS)),
    integers([*INTEGERS[:6], "q"]),
    integers(INTEGERS[:6]),
    st.sampled_from(INTEGERS),
    st.sampled_from(["", "-", "(abs)", "-(abs)"]),
    st.booleans(),
)
def test_integers_of_any_types_wrap_or_saturate(operation, first, second, result, modifier, saturates):
    mnemonic, _, condition = operation.partition(" ")
    state = run(
        f"{mnemonic} (8|M0) {condition} {'(sat)' * saturates}r3.0<1>:{result} "
        f"r1.0<1;1,0>:{first[0]} {modifier}r2.0<8;8,1>:{second[0]}",
        r1=first[1],
        r2=second[1],
    )
    modified = [abs(each) if "abs" in modifier else each for each in second[1].tolist()]
    exact = map(
        OPERATIONS[operation], first[1].tolist(), [-each if "-" in modifier else each for each in modified]
    )
    limits = np.iinfo(TYPES[result])
    expected = [
        min(max(each, limits.min), limits.max) if saturates else wrapped(each, result) for each in exact
    ]
    assert state.read(3, TYPES[result]) == expected


def signed(value):
    return wrapped(value, "d")


def field(width, offset, value):
    bits = value >> (offset & 31) & (1 << (width & 31)) - 1
    return bits - (bits >> max((width & 31) - 1, 0) << (width & 31))


def four(value, name):
    return [wrapped(value >> shift, name) for shift in (0, 8, 16, 24)]


BITWISE = {
    "shl A:ud B:ud": lambda a, b, c: a << (b & 31),
    "shr A:d B:ud": lambda a, b, c: a >> (b & 31),
    "asr A:d B:d": lambda a, b, c: signed(a) >> (b & 31),
    "ror A:ud B:ud": lambda a, b, c: (a << 32 | a) >> (b & 31),
    "rol A:ud B:ud": lambda a, b, c: (a << 32 | a) << (b & 31) >> 32,
    "and ~A:ud B:ud": lambda a, b, c: ~a & b,
    "cbit A:d": lambda a, b, c: a.bit_count(),
    "lzd A:ud": lambda a, b, c: 32 - a.bit_length(),
    "fbl A:ud": lambda a, b, c: f"{a:032b}"[::-1].find("1"),
    "fbh A:ud": lambda a, b, c: f"{a:032b}".find("1"),
    "fbh A:d": lambda a, b, c: f"{a:032b}".find("10"[a >> 31]),
    "bfrev A:ud": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "bfe A:d B:d C:d": lambda a, b, c: field(a, b, signed(c)),
    "bfi1 A:ud B:ud": lambda a, b, c: (1 << (a & 31)) - 1 << (b & 31),
    "bfi2 A:ud B:ud C:ud": lambda a, b, c: b * (a & -a) & a | c & ~a,
    "bfn.(s0&~s1|s2) A:ud B:ud C:ud": lambda a, b, c: a & ~b | c,
    "bfn.0x27 A:ud B:ud C:ud": lambda a, b, c: ~(a & b | ~a & c),
    "add3 A:d -B:d C:d": lambda a, b, c: a - b + c,
    "mach A:d B:d": lambda a, b, c: signed(a) * signed(b) >> 32,
    "mach A:ud B:ud": lambda a, b, c: a * b >> 32,
    "dp4a A:d B:d C:ud": lambda a, b, c: a + int(np.dot(four(b, "b"), four(c, "ub"))),
    "addc A:ud B:ud; mov (8|M0) r4.0<1>:ud acc0.0<1;1,0>:ud": lambda a, b, c: a + b >= 2**32,
    "subb A:ud B:ud; mov (8|M0) r4.0<1>:ud acc0.0<1;1,0>:ud": lambda a, b, c: a < b,
}


@given(integers(["ud"]), integers(["ud"]), integers(["ud"]))
def test_instructions_on_the_bits_of_dwords(a, b, c):
    for form, function in BITWISE.items():
        text = form.replace(" ", " (8|M0) r4.0<1>:d ", 1)
        for letter, number in zip("ABC", "123", strict=True):
            text = text.replace(f"{letter}:", f"r{number}.0<1;1,0>:")
        expected = [signed(int(each)) for each in map(function, a[1].tolist(), b[1].tolist(), c[1].tolist())]
        assert run(text, r1=a[1], r2=b[1], r3=c[1]).read(4, "i4") == expected, form


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0x76543210:uv", list(range(8))),
        ("0xF8:v", [-8, -1, 0, 0, 0, 0, 0, 0]),
        ("0xC0383000:vf", [0, 1, 1.5, -2]),
        ("0x3F800000:f", [1]),
        ("-2.5e-1:hf", [-0.25]),
        ("0xFFFF:w", [-1]),
        ("-inf:df", [-np.inf]),
    ],
)
def test_immediates(text, expected):
    assert read_operand(text).value[0].tolist() == expected


def test_a_float_move_keeps_the_bits_of_an_integer():
    state = run(
        "mov (8|M0) r2.0<1>:f r1.0<1;1,0>:f; mov (1|M0) r2.0<1>:f -qnan(0x3FFFFE):f",
        r1=np.arange(8, dtype="i4"),
    )
    assert state.read(2, "i4") == [-2, *range(1, 8)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (0x00, [1, -1, 0, 0]),
        (0x10, [1 + 2**-23, -1, 0, 0]),
        (0x20, [1, -1 - 2**-23, 0, 0]),
        (0x80, [1, -1, 2**-30, 2**-130]),
    ],
)
def test_cr0_sets_rounding_and_flushing(mode, expected):
    state = run(
        f"(W) mov (1|M0) cr0.0<1>:ud {mode}:ud; mad (8|M0) r4.0<1>:f r1.0<1;0>:f r2.0<8;1>:f r3.0<1>:f",
        r1=floats(1, -1, 0, 0),
        r2=floats(2**-20, 2**-20, 2**-130, 2**-100),
        r3=floats(2**-20, -(2**-20), 2**100, 2**-30),
    )
    assert state.read(4, "f4", 4) == expected


@given(st.lists(st.floats(-(2.0**20), 2.0**20, width=32, allow_subnormal=False), min_size=2, max_size=2))
def test_a_mad_gives_the_error_of_a_product(factors):
    state = run(
        "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw; "
        "mul (8|M0) acc0.0<1>:f r1.0<0;1,0>:f r1.1<0;1,0>:f; "
        "mac (8|M0) r2.0<1>:f -r1.0<0;1,0>:f r1.1<0;1,0>:f",
        r1=floats(*factors),
    )
    exact = Fraction(factors[0]) * Fraction(factors[1])
    assert state.read(2, "f4")[0] == np.float32(float(Fraction(float(np.float32(float(exact)))) - exact))


@pytest.mark.parametrize(
    ("text", "dtype", "expected"),
    [
        ("mov (4|M0) r2.0<1>:w r1.0<1;1,0>:f", "i2", [0, -1, 32767, 0]),
        ("mov (4|M0) (sat)r2.0<1>:f r1.0<1;1,0>:f", "f4", [0, 0, 1, 0.25]),
        ("mov (4|M0) r2.0<1>:bf -(abs)r1.0<1;1,0>:f", "u2", [0xFFC0, 0xBFE0, 0xC780, 0xBE80]),
        ("sel (4|M0) (ge)f0.0 r2.0<1>:hf r1.0<1;1,0>:f 0.0:f", "f2", [0, 0, np.inf, 0.25]),
        ("cmp (4|M0) (ne)f0.0 r2.0<1>:f r1.0<1;1,0>:f 0.25:f", "i4", [-1, -1, -1, 0]),
        (
            "csel (4|M0) (gt)f0.0 r2.0<1>:f r1.3<0;0>:f r1.1<0;0>:f r1.0<1>:f",
            "f4",
            [-1.75, -1.75, 0.25, 0.25],
        ),
    ],
)
def test_conversion_saturation_and_nan(text, dtype, expected):
    assert run(text, r1=floats(np.nan, -1.75, 65536, 0.25)).read(2, dtype, 4) == expected


def test_flags_are_bits_of_a_register_and_predicates():
    state = run(
        "(W) mov (1|M0) f1.0<1>:ud 0xF00000:ud; and (8|M0) (ne)f1.1 null<1>:d r1.0<1;1,0>:d 0x2:w; "
        "(W) mov (1|M0) r2.0<1>:ud f1.0<0;1,0>:ud; (~f1.1.any2h) sel (8|M0) r3.0<1>:d r1.0<1;1,0>:d -1:w",
        r1=np.array([2, 0, 0, 1, 3, 3, 4, 5], "i4"),
    )
    assert (state.read(2, "u4", 1), state.read(3, "i4")) == (0x310000, [-1, -1, 0, 1, -1, -1, 4, 5])


@pytest.mark.parametrize(("name", "dtype"), [("hf", "f2"), ("b", "i1")])
def test_dpas_multiplies_tiles(name, dtype):
    per_dword, random = 4 // np.dtype(dtype).itemsize, np.random.default_rng(0)
    left, right = random.integers(-9, 9, (2, 8 * per_dword)), random.integers(-9, 9, (8 * per_dword, 8))
    total, kind = ("f4", "f") if name == "hf" else ("i4", "d")
    state = run(
        f"dpas.8x2 (8|M0) r1:{kind} r2:{kind} r10:{name} r20.0:{name}",
        r2=np.arange(16).astype(total),
        r10=right.reshape(8, per_dword, 8).swapaxes(1, 2).ravel().astype(dtype),
        r20=left.ravel().astype(dtype),
    )
    assert state.read(1, total, 16) == ((left @ right).ravel() + np.arange(16)).tolist()


# Each adds 10 for every odd number and 1 for every even number below r1, and counts in r2.
NEXT = "cmp (8|M0) (ge)f0.0 null<1>:d r2.0<1;1,0>:d r1.0<1;1,0>:d"
ODD = "and (8|M0) (ne)f1.0 null<1>:d r2.0<1;1,0>:d 1:w; add (8|M0) r2.0<1>:d r2.0<1;1,0>:d 1:w"
ONE, TEN = (f"add (8|M0) r3.0<1>:d r3.0<1;1,0>:d {each}:w" for each in (1, 10))
LOOPS = [
    f"top:; {NEXT}; (f0.0) break (8|M0) end end; {ODD}; (f1.0) if (8|M0) even fi; {TEN}; else (8|M0) fi fi; "
    f"even:; {ONE}; fi:; endif (8|M0) end; end:; while (8|M0) top",
    f"top:; {NEXT}; (f0.0) break (8|M0) end end; {ODD}; (f1.0) if (8|M0) fi fi; {TEN}; cont (8|M0) fi end; "
    f"fi:; endif (8|M0) end; {ONE}; end:; while (8|M0) top",
    f"top:; {NEXT}; (f0.0) goto (8|M0) out out; {ODD}; (f1.0) goto (8|M0) odd odd; {ONE}; "
    "goto (8|M0) odd both; "
    f"odd:; join (8|M0) both; {TEN}; both:; join (8|M0) out; (W) jmpi top; out:; join (8|M0) last; last:",
    f"{NEXT}; (f0.0) halt (8|M0) out out; top:; {ODD}; (f1.0) call (8|M0) r9.0:ud ten; (~f1.0) {ONE}; "
    f"{NEXT}; (~f0.0) goto.b (8|M0) on top; on:; halt (8|M0) out out; "
    f"ten:; {TEN}; ret (8|M0) r9.0:ud; out:",
]


@given(st.sampled_from(LOOPS), st.lists(st.integers(0, 5), min_size=3 * LANES, max_size=3 * LANES))
def test_channels_and_threads_part_and_meet_again(loop, limits):
    limits, zeros = np.array(limits, "i4").reshape(3, LANES), np.zeros(LANES, "i4")
    state = run(loop, threads=3, r1=limits, r2=zeros, r3=zeros)
    assert state.read(3, "i4") == (limits // 2 * 11 + limits % 2).tolist()
    counting = next(
        at for at, line in enumerate(read_code(loop.replace("; ", "\n")).instructions) if "(ne)" in line
    )
    assert state.counts[counting, :-1].tolist() == [limits.max(axis=1).sum(), *limits.sum(axis=0)]
    assert state.counts[-1].tolist() == [3] * (1 + LANES) + [1]


@pytest.mark.parametrize(
    "text",
    [
        "pln (8|M0) r2.0<1>:f r1.0<0;1,0>:f r3.0<8;8,1>:f",
        "add.new (8|M0) r2.0<1>:d r1.0<1;1,0>:d 1:w",
        "add (8|M0) (ov)f0.0 r2.0<1>:d r1.0<1;1,0>:d 1:w",
        "mov (8|M0) r2.0<1>:hf8 r1.0<1;1,0>:hf",
        "mov (8|M0) r255.15<1>:d 0:w",
        "(W) mov (1|M0) r2.0<1>:ud tm0.0<0;1,0>:ud",
        "(W) jmpi r2.0<0;1,0>:d",
        "illegal",
        "(f0.0) if (8|M0) end end; nop; end:",
    ],
)
def test_what_is_unknown_or_undefined_is_not_emulated(text):
    with pytest.raises(NotEmulated) as raised:
        run(text)
    assert raised.value.instruction == 0


def test_an_add_from_null_to_null_changes_nothing():
    state = run("(W) add (1|M0) null<1>:uw null<0;1,0>:uw 0x1:uw; mov (8|M0) r2.0<1>:d 5:w")
    assert state.read(2, "i4") == [5] * LANES
