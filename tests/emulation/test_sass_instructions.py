"""SASS as NVRTC makes it for several architectures, against what numpy says that the source means."""

import numpy as np
import pytest

import isatool
from isatool.case.load import load_case
from isatool.emulation.floats import from_bfloat16, to_bfloat16
from isatool.engine.analysis import program_of
from isatool.engine.emulation.job import Effort, job_of
from isatool.engine.emulation.launches import LoadedSide

pytestmark = pytest.mark.slow

ITEMS, GROUP_SIZE = 128, 64
_RANDOM = np.random.default_rng(0)
_EDGES = np.array([0, 1, 31, 32, 0x80, 0x7FFF, 0x8000_0000, 0x7FFF_FFFF, 0xFFFF_FFFF], np.uint32)
a, b, c = WORDS = _RANDOM.integers(2**32, size=(3, ITEMS), dtype=np.uint32)
WORDS[:, :40] = _RANDOM.choice(_EDGES, (3, 40))
x, y, z = FLOATS = (WORDS >> 8).astype("f4") / 2**17 - 64
lane, item = np.arange(ITEMS) % 32, np.arange(ITEMS)
wide, other = a.astype("u8") << 32 | b, b.astype("u8") << 32 | c
h, g = np.stack([x, y], 1).astype("f2"), np.stack([y, z], 1).astype("f2")
HEAD = """#include <cuda_bf16.h>
#include <cuda_fp16.h>
template <class T> __device__ unsigned bits(T v) { unsigned r = 0; memcpy(&r, &v, sizeof v); return r; }
__device__ unsigned fold(unsigned long long v) { return v ^ v >> 32; }
__device__ __noinline__ unsigned gcd(unsigned a, unsigned b) {
  while (b) { unsigned rest = a % b; a = b; b = rest; }
  return a;
}
#define PTX(text) [&] { unsigned r; asm volatile(text : "=r"(r) : "r"(a), "r"(b), "r"(c)); return r; }()
__constant__ unsigned primes[] = {2, 3, 5, 7};
__global__ void k(const unsigned *words, unsigned *out, int n) {
  __shared__ __align__(16) unsigned tile[256];
  unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  unsigned a = words[i], b = words[128 + i], c = words[256 + i];
  float x = (a >> 8) * 0x1p-17f - 64, y = (b >> 8) * 0x1p-17f - 64, z = (c >> 8) * 0x1p-17f - 64;
  unsigned long long wide = (unsigned long long)a << 32 | b, other = (unsigned long long)b << 32 | c;
  __half2 h = __floats2half2_rn(x, y), g = __floats2half2_rn(y, z);
"""


def fold(values):
    return (values.view("u8") ^ values.view("u8") >> 32).astype("u4")


def signed(values):
    return values.view("i4").astype("i8")


def parts(values, dtype):
    return values.view(dtype).reshape(ITEMS, -1)


def by_warp(reduce, values, size=32):
    return reduce(values.reshape(-1, size), axis=1).repeat(size)


def collatz(start):
    steps = 0
    while start != 1:
        start, steps = 3 * start + 1 if start % 2 else start // 2, steps + 1
    return steps


def transposed(words):
    """Each warp holds a matrix of 8 by 8 halves."""
    return words.view("u2").reshape(-1, 8, 8).swapaxes(1, 2).reshape(ITEMS, 2)


def towards_zero(exact):
    near = exact.astype("f4")
    return np.where(abs(near) > abs(exact), np.nextafter(near, np.float32(0)), near)


EVERYWHERE = {
    "a * b + c": a * b + c,
    "a - b - c": a - b - c,
    "__umulhi(a, b)": a.astype("u8") * b >> 32,
    "__mulhi(a, b)": signed(a) * signed(b) >> 32,
    "a / (b >> 9 | 1)": a // (b >> 9 | 1),
    "(int)a % n": np.fmod(signed(a), 37),
    "min((int)a, (int)b) + max(b, c)": np.minimum(signed(a), signed(b)) + np.maximum(b, c),
    "a & ~b | b ^ c": a & ~b | b ^ c,
    "(int)a >> (b & 31)": signed(a) >> (b & 31),
    "__funnelshift_l(b, a, c)": wide << (c & 31) >> 32,
    "__popc(a) + __clz(b)": [
        int(p).bit_count() + 32 - int(q).bit_length() for p, q in zip(a, b, strict=True)
    ],
    "__brev(a)": [int(f"{each:032b}"[::-1], 2) for each in a],
    "__byte_perm(a, b, 0x5140)": np.stack([parts(a, "u1"), parts(b, "u1")], 2)[:, :2].reshape(ITEMS, 4),
    "__dp4a((int)a, (int)b, n)": (parts(a, "i1").astype(int) * parts(b, "i1")).sum(1) + 37,
    "__vadd2(a, b)": parts(a, "u2") + parts(b, "u2"),
    "__vsub4(a, b)": parts(a, "u1") - parts(b, "u1"),
    "__vmaxs2(a, b)": np.maximum(parts(a, "i2"), parts(b, "i2")),
    "__vabsdiffu4(a, b)": abs(parts(a, "u1").astype(int) - parts(b, "u1")).astype("u1"),
    "__vsadu4(a, b)": abs(parts(a, "u1").astype(int) - parts(b, "u1")).sum(1),
    'PTX("cvt.sat.u8.s32 %0, %1;")': signed(a).clip(0, 255),
    "unsigned a = __float2int_rn(5 * x), b = __float2int_rn(y);"
    'return PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;")': (
        c << 16 | np.rint(5 * x).clip(0, 255).astype("u4") << 8 | np.rint(y).clip(0, 255).astype("u4")
    ),
    'PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;")': (
        c << 16 | signed(a).clip(0, 255) << 8 | signed(b).clip(0, 255)
    ),
    "fold(wide + other)": fold(wide + other),
    "fold(wide * other)": fold(wide * other),
    "fold(wide / (other >> 20 | 1))": fold(wide // (other >> 20 | 1)),
    "fold(min((long long)wide, (long long)other))": fold(np.minimum(wide.view("i8"), other.view("i8"))),
    "wide < other": wide < other,
    "bits(fmaf(x, y, z))": (x.astype("f8") * y + z).astype("f4"),
    "bits(__fmul_rz(x, y))": towards_zero(x.astype("f8") * y),
    "bits(x / (y + 65))": x / (y + 65),
    "bits(sqrtf(x + 64))": np.sqrt(x + 64),
    "bits(fmaxf(x, fmaxf(y, z)))": FLOATS.max(0),
    "bits(__saturatef(x * 0.03125f))": (x / 32).clip(0, 1),
    "bits(floorf(x))": np.floor(x),
    "(int)x + __float2int_ru(y)": x.astype(int) + np.ceil(y).astype(int),
    "bits((float)a)": a.astype("f4"),
    "fold(__double_as_longlong(x / ((double)y + 65)))": fold(x / (y.astype("f8") + 65)),
    "bits(__hmul2(h, g))": h * g,
    "bits(__hfma2(h, g, h))": (h.astype("f8") * g + h).astype("f2"),
    "bits(__high2float(h))": h[:, 1].astype("f4"),
    "__hgt2_mask(h, g)": (h > g) * np.uint16(0xFFFF),
    "bits(__float2bfloat16(x))": to_bfloat16(x).astype("u4"),
    "bits(__int2bfloat16_rn((int)a >> 12))": to_bfloat16((signed(a) >> 12).astype("f4")).astype("u4"),
    "__bfloat162int_rz(__float2bfloat16(x))": from_bfloat16(to_bfloat16(x)).astype(int),
    "__shfl_xor_sync(~0u, a, 5)": a[item ^ 5],
    "__shfl_up_sync(~0u, a, 3, 8)": a[np.where(lane % 8 < 3, item, item - 3)],
    "__shfl_sync(~0u, a, b)": a[item - lane + b % 32],
    "__ballot_sync(~0u, a & 1)": by_warp(np.sum, (a & 1) << lane),
    'PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;")': transposed(a),
    "primes[a & 3]": np.array([2, 3, 5, 7])[a & 3],
    "gridDim.x + 8 * gridDim.y + 64 * blockDim.x + blockDim.z": np.full(ITEMS, 2 + 8 + 64 * 64 + 1),
    # Lanes part here, and must meet again before each of the barriers below.
    "unsigned v = a % 64 + 1, s = 0; for (; v != 1; s++) v = v & 1 ? 3 * v + 1 : v / 2; return s": [
        collatz(int(each) % 64 + 1) for each in a
    ],
    "a & 1 ? gcd(a & 255, 360) : gcd(b & 255, n + 3) + 1": np.where(
        a & 1, np.gcd(a & 255, 360), np.gcd(b & 255, 40) + 1
    ),
    "__syncthreads_count(a & 1)": by_warp(np.sum, a & 1, GROUP_SIZE),
    "tile[t] = a, __syncthreads(), tile[63 - t]": a[item ^ 63],
    "tile[t] = 0, __syncthreads(), atomicAdd(tile + t / 4, a), __syncthreads(), tile[t / 4]": by_warp(
        np.sum, a, 4
    ),
    "auto *p = (unsigned long long *)tile; p[t] = 0; __syncthreads(); atomicAdd(p + t / 2, wide);"
    " __syncthreads(); return fold(p[t / 2])": fold(by_warp(np.sum, wide, 2)),
    "unsigned own[8]; for (int j = 0; j < 8; j++) own[j] = b + j; tile[t] = c;"
    " const unsigned *volatile p = a & 1 ? own + a / 2 % 8 : a & 2 ? tile + t : words + i;"
    " return *p": np.where(a & 1, b + a // 2 % 8, np.where(a & 2, c, a)),
}
FROM_AMPERE = {
    "__reduce_add_sync(~0u, a)": by_warp(np.sum, a),
    "__reduce_min_sync(~0u, (int)a)": by_warp(np.min, signed(a)),
    "bits(__hmax2(h, __hmax2(g, __hneg2(h))))": np.maximum(abs(h), g),
    "auto *p = (__half2 *)(out + 12000 + i); *p = h; atomicAdd(p, g); return bits(__ldcv(p))": h + g,
}
FROM_HOPPER = {
    'asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};" :: "r"((unsigned)'
    '__cvta_generic_to_shared(tile + t / 32 * 32 + t % 8 * 4)), "r"(a) : "memory");'
    " __syncthreads(); return tile[t]": transposed(a),
}


def as_words(expected):
    values = np.ascontiguousarray(expected)
    is_bits = values.ndim == 2 or values.dtype.kind == "f"
    return values.view("u4").ravel() if is_bits else values.astype("u4")


@pytest.mark.parametrize("architecture", [75, 86, 90, 100, 120])
def test_expressions_mean_what_they_do_in_numpy(tmp_path, architecture):
    cases = (
        EVERYWHERE | (FROM_AMPERE if architecture >= 80 else {}) | (FROM_HOPPER if architecture >= 90 else {})
    )
    bodies = (text if "return" in text else f"return {text}" for text in cases)
    stores = (
        f"  out[{row * ITEMS} + i] = [&]() -> unsigned {{ {body}; }}();\n  __syncthreads();\n"
        for row, body in enumerate(bodies)
    )
    (tmp_path / "k.cu").write_text(f"{HEAD}{''.join(stores)}}}\n")
    np.save(tmp_path / "words.npy", WORDS)
    (tmp_path / "k.toml").write_text(f"""format = 1
left = {{ source = "k.cu" }}
launch = {{ items = {ITEMS}, group_size = {GROUP_SIZE} }}
[arguments]
words = {{ type = "uint32", shape = [3, {ITEMS}], fill = "words.npy" }}
out = {{ type = "uint32", shape = [100, {ITEMS}], output = true }}
n = 37
""")
    listing = isatool.dump(tmp_path / "k.cu", target=f"sm_{architecture}")
    job = job_of(load_case(tmp_path / "k.toml"), "left", {"left": listing}, None, Effort(), 60)
    run = LoadedSide(job, job.real, [program_of(listing)]).run({"words": WORDS}, None)

    rows = run.regions["out"].data.view("u4").reshape(-1, ITEMS)
    wrong = [text for text, row in zip(cases, rows, strict=False) if (row != as_words(cases[text])).any()]
    assert wrong == []
    assert not run.profiles[0].faults
