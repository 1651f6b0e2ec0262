"""From a CUDA file to the text and the options that NVRTC takes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from isatool.base.errors import CompileError
from isatool.case.build_options import cl_words
from isatool.case.interface import KernelInterface
from isatool.case.steps import Size, in_3d
from isatool.case.variant import Variant
from isatool.languages.cuda.nvrtc import CudaProgram
from isatool.languages.cuda.reflect import plain_name, reflect_for
from isatool.languages.precision import C_LIBRARY, RELAXED, error_salt
from isatool.languages.protocol import BufferSizes, FrontEnd, Instrumented, redeclared
from isatool.languages.subscripts import check_subscripts
from isatool.results.fairness import RELAXED_MATH
from isatool.toolchain.own import nvrtc
from isatool.worker.pool import borrow

# nvcc gives a kernel these from the host's headers, with no #include.
_PREAMBLE = """\
#ifndef INFINITY
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#endif
#ifndef M_PI
#define M_E 2.7182818284590452
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.43429448190325183
#define M_LN2 0.69314718055994531
#define M_LN10 2.3025850929940457
#define M_PI 3.1415926535897932
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.78539816339744831
#define M_1_PI 0.31830988618379067
#define M_2_PI 0.63661977236758134
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730950
#define M_SQRT1_2 0.70710678118654752
#endif
typedef unsigned int uint;
"""
_REFLECTED_FOR = "sm_90"
_WARP_FUNCTION = re.compile(r"\b__(shfl|ballot|all|any|match|reduce|syncwarp|activemask)|\bwarpSize\b|mma\b")
# An operator after the call also suits `std::exp(x)`. It leaves doubles alone, whose errors are far smaller.
_ERROR = """\
struct isatool_off { float absolute, relative, quadratic, phase; };
template <class T> __device__ T operator->*(T result, isatool_off) { return result; }
__device__ inline float operator->*(float result, isatool_off off) {
    float size = fabsf(result), noise = sinpif(result / (size + 1) * 65521 + off.phase);
    float most = off.absolute + (off.relative + off.quadratic * size) * size;
    return result + most * (copysignf(1, noise) + noise / 4);
}
"""
_INEXACT = "#define {name}(...) {name}(__VA_ARGS__)->*isatool_off{{{numbers}}}\n"
_SYSTEM_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*<.*\n", re.MULTILINE)
_IDS = (
    (r"blockIdx\.(\w)\s*\*\s*blockDim\.\1\s*\+\s*threadIdx\.\1", r"gl_GlobalInvocationID.\1"),
    (r"blockDim\.(\w)\s*\*\s*blockIdx\.\1\s*\+\s*threadIdx\.\1", r"gl_GlobalInvocationID.\1"),
    (r"threadIdx\.(\w)\s*\+\s*block(?:Idx|Dim)\.\1\s*\*\s*block(?:Idx|Dim)\.\1", r"gl_GlobalInvocationID.\1"),
    (r"\bblockIdx\b", "gl_WorkGroupID"),
    (r"\bthreadIdx\b", "gl_LocalInvocationID"),
)


class Cuda(FrontEnd[CudaProgram]):
    rewrites_text = True

    def load(self, variant: Variant, deadline: float) -> CudaProgram:
        return CudaProgram(
            name=str(variant.path),
            text=variant.with_defines(_PREAMBLE),
            options=(
                *(f"-I{folder}" for folder in variant.search_path),
                *cl_words(variant.options.cl_options),
            ),
            entry=variant.options.entry,
            declarations=variant.whole_text,
        )

    def reflect(self, variant: Variant, deadline: float) -> KernelInterface:
        title = f"NVRTC, compiling {variant.path},"
        with borrow(nvrtc.from_system().environment, title, deadline) as worker, restoring_paths(variant):
            return worker.call(reflect_for, self.load(variant, deadline), _REFLECTED_FOR)

    def in_glsl_terms(self, text: str) -> str:
        for pattern, replacement in _IDS:
            text = re.sub(pattern, replacement, text)
        return text

    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        x, y, z = in_3d(size)
        fixed = redeclared(variant, r"\b__block_size__\s*\(\s*\([^()]*\)", f"__block_size__(({x}, {y}, {z})")
        bounds = r"\b__launch_bounds__\s*\((?:[^(),]|\([^()]*\))*"
        return redeclared(variant, bounds, f"__launch_bounds__({x * y * z}") if fixed is None else fixed

    def uses_subgroups(self, code: CudaProgram, variant: Variant) -> bool:
        return bool(_WARP_FUNCTION.search(code.declarations))

    def has_floats(self, code: CudaProgram) -> bool:
        return bool(re.search(r"(float|half|double)\d*\b", code.text + code.declarations))

    def with_errors(self, code: CudaProgram, variant: Variant, seed: int) -> CudaProgram | None:
        """NVIDIA's stated errors are within OpenCL's. An intrinsic is the hardware's, and gets Vulkan's."""
        library = C_LIBRARY | ({} if RELAXED_MATH.isdisjoint(code.options) else RELAXED)
        bounds = {name + suffix: bound for name, bound in library.items() for suffix in ("", "f")}
        bounds |= {f"__{name}f": bound for name, bound in RELAXED.items()}
        macros = "".join(
            _INEXACT.format(name=name, numbers=bounds[name].as_arguments(error_salt(name, seed)))
            for name in sorted(bounds.keys() & re.findall(r"(\w+)\s*\(", code.declarations))
        )
        # NVIDIA's headers declare these functions, so the macros must come after them.
        start = max((each.end() for each in _SYSTEM_INCLUDE.finditer(code.text)), default=0)
        return code._replace(text=code.text[:start] + _ERROR + macros + code.text[start:]) if macros else None

    def instrumented(
        self, code: CudaProgram, entry: str, sizes: BufferSizes | None
    ) -> Instrumented[CudaProgram] | None:
        text, overruns = check_subscripts(
            code.text, plain_name(entry), sizes or {}, function="__device__ inline ", pointer="unsigned *"
        )
        return Instrumented(code._replace(text=text, entry=entry), overruns) if overruns else None


@contextmanager
def restoring_paths(variant: Variant) -> Iterator[None]:
    """NVRTC is told only the file's name."""
    try:
        yield
    except CompileError as error:
        raise CompileError(variant.restore_paths(str(error))) from None


FRONT_END = Cuda()
