"""The words of findings on the instructions that a result takes."""

from isatool.base.wording import counted
from isatool.report.prose.findings.terms import terms_of
from isatool.report.prose.findings.words import Words
from isatool.report.prose.phrases import listed, percent
from isatool.results.evidence.arithmetic import (
    AddressArithmetic,
    ArithmeticEvidence,
    BoundsChecks,
    ExcessMoves,
    FunctionName,
    IntegerDivision,
    LoopOverhead,
    MatrixUnitsUnused,
    Overhead,
    PreciseMath,
    UnfusedMad,
    UnpackedHalf,
    WideArithmetic,
)
from isatool.results.program import ProgramResult

EXPECTED = {
    "address-arithmetic": "Addresses are computed outside the loop, or folded into the messages.",
    "bounds-checks": "Tests of adjacent accesses are merged or left out, and guarded loads start together.",
    "integer-division": "A division takes no more instructions than its divisor needs.",
    "wide-arithmetic": "Values that fit 32 bits are computed in 32 bits.",
    "precise-math": "The function is no more precise than the language asks for.",
    "unpacked-half": "Independent half operations are paired.",
    "unfused-mad": "A product and its sum are fused wherever the language allows it.",
    "matrix-units-unused": "The matrix product runs on the matrix units.",
    "loop-overhead": "The short loop is unrolled.",
    "excess-moves": "Values stay in their registers and types, with no needless copy or conversion.",
}

_FAST_FUNCTIONS: dict[FunctionName, tuple[str, str]] = {
    "division": ("native_divide", "__fdividef"),
    "square root": ("native_sqrt or native_rsqrt", "rsqrtf"),
    "sine or cosine": ("native_sin or native_cos", "__sinf or __cosf"),
    "exponential": ("native_exp", "__expf"),
    "logarithm": ("native_log", "__logf"),
    "power": ("native_powr", "__powf"),
    "tanh": ("a formula with native_exp", "a formula with __expf"),
}
"""In OpenCL C, and in CUDA."""


def words_for(found: ArithmeticEvidence, program: ProgramResult) -> Words:
    match found:
        case AddressArithmetic():
            return _address_arithmetic(found)
        case BoundsChecks():
            return _bounds_checks(found, program)
        case IntegerDivision():
            return _integer_division(found, program)
        case WideArithmetic():
            return _wide_arithmetic(found, program)
        case PreciseMath():
            return _precise_math(found, program)
        case UnpackedHalf():
            return _unpacked_half(found, program)
        case UnfusedMad():
            return _unfused_mad(found, program)
        case MatrixUnitsUnused():
            return _matrix_units_unused(found, program)
        case LoopOverhead():
            return _loop_overhead(found, program)
        case ExcessMoves():
            return _excess_moves(found)


def _by_api(program: ProgramResult, otherwise: str, **words: str) -> str:
    return words.get(program.api or "", otherwise)


def _share(found: Overhead, program: ProgramResult) -> str:
    return f"{'' if program.executed else 'about '}{percent([found.share])} of all that run"


def _take(subjects: int, found: Overhead, program: ProgramResult) -> str:
    verb = "takes" if subjects == 1 else "take"
    return f"{verb} {counted(found.instructions, 'instruction')}, {_share(found, program)}"


def _address_arithmetic(found: AddressArithmetic) -> Words:
    fact = (
        f"{found.instructions:,} of the hot loop's {found.loop_instructions:,} instructions (waits aside)"
        f" only compute addresses, for {counted(found.messages, 'message')}"
    )
    return Words(
        "Much of the loop computes addresses",
        [fact],
        "Where an address moves by a fixed stride, keep it in a variable and add the stride. "
        "Work out the part that does not change before the loop.",
    )


def _bounds_checks(found: BoundsChecks, program: ProgramResult) -> Words:
    accesses = f"{found.accesses:,} access{'es' * (found.accesses != 1)}"
    if found.form == "robust access":
        return Words(
            "Robust access keeps loads apart",
            [f"With robust buffer access, {accesses} to adjacent data stay apart, to be checked"],
            "Turn robust buffer access off for this pipeline, or load a vector in the source.",
        )
    tests = {"driver": "The driver's bounds checks", "clamp": "Clamps"}.get(found.form, "Bounds checks")
    clauses = [f"{tests} of {accesses} {_take(2, found, program)}"]
    if found.serialised:
        clauses.append(f"their branches make {counted(found.serialised, 'load')} wait for an earlier one")
    if found.form == "driver":
        return Words(
            "The driver checks each buffer access",
            clauses,
            "Pass the buffers by device address (GL_EXT_buffer_reference), which is not checked. "
            "Wider loads need fewer checks too.",
        )
    advice = (
        "Test once that a workgroup's whole range is in bounds, and give that case a path with no checks."
    )
    if found.serialised:
        advice += " Or clamp the index, load with no branch, and select the result."
    if program.api == "vulkan":
        advice += " If the source has no such tests, a translator or robust access has added them."
    return Words("Each access has its own bounds check", clauses, advice)


def _integer_division(found: IntegerDivision, program: ProgramResult) -> Words:
    take = _take(found.divisions, found, program)
    if found.form == "constant":
        return Words(
            "Signed division by a constant is emulated",
            [f"{counted(found.divisions, 'signed division')} by a constant {take}"],
            "Make the operands unsigned, and the compiler multiplies and shifts instead.",
        )
    kind = "64-bit division" if found.form == "64-bit" else "integer division"
    fact = f"{counted(found.divisions, kind)} by a run-time value {take}"
    clauses = [fact, "the divider is about 13 times as slow as an addition"][
        : 1 + (found.form == "instruction")
    ]
    constant = _by_api(
        program,
        "a constant",
        vulkan="a specialisation constant",
        opencl="a constant, with -D",
        cuda="a template argument",
    )
    advice = (
        f"Make the divisor {constant}, or pass a multiplier and a shift that the host works out for it. "
        "An index that only counts up can wrap with a comparison."
    )
    if found.form == "64-bit":
        advice = f"Divide in 32 bits if the values fit. {advice}"
    return Words("Integers are divided by a run-time value", clauses, advice)


def _wide_arithmetic(found: WideArithmetic, program: ProgramResult) -> Words:
    if found.form == "doubles":
        clauses = [f"Double precision {_take(1, found, program)}"]
        advice = "Use float, if its precision is enough."
        if found.conversions:
            clauses.append(f"{found.conversions:,} of them only convert to or from float")
            if program.api != "vulkan":
                advice += " A literal with no f, such as 0.5, makes its whole expression a double."
        return Words("Arithmetic is in double precision", clauses, advice)
    if found.form == "indices":
        return Words(
            "Indices are computed in 64 bits",
            [f"Arithmetic on 64-bit indices {_take(1, found, program)}"],
            "Make the indices and loop counters 32-bit, if they fit. "
            "Otherwise add the large part to the pointer once, before the loop.",
        )
    return Words(
        "64-bit integer arithmetic is emulated",
        [f"Arithmetic on 64-bit integers {_take(1, found, program)}"],
        "Use 32-bit integers, if the values fit. Each 64-bit operation takes two to four 32-bit ones.",
    )


def _precise_math(found: PreciseMath, program: ProgramResult) -> Words:
    first = found.functions[0]
    native, intrinsic = _FAST_FUNCTIONS[first]
    remedy = _by_api(
        program,
        "Use the fast form of the function",
        opencl=f"Use {native}, or build with -cl-fast-relaxed-math",
        cuda=f"Use {intrinsic}, or build with --use_fast_math",
        vulkan="Multiply by a reciprocal, and leave out `precise`",
    )
    fact = (
        f"{counted(found.evaluations, 'full-precision evaluation')} ({listed(found.functions)})"
        f" {_take(found.evaluations, found, program)}"
    )
    return Words(
        f"{first.capitalize()} is computed to full precision",
        [fact, "the hardware's approximation takes 2 or 3 for each"],
        f"{remedy}. That loses precision, and the handling of very large and very small values.",
    )


def _unpacked_half(found: UnpackedHalf, program: ProgramResult) -> Words:
    operations, share = counted(found.operations, "half operation"), _share(found, program)
    if found.form == "narrow thread":
        return Words(
            "The thread is too narrow for halves",
            [f"At SIMD{program.simd_width}, {operations} each fill half of the pipe, and are {share}"],
            f"Require SIMD{2 * (program.simd_width or 0)}, and time it: each lane then has fewer registers.",
        )
    pair = _by_api(program, "a vector of two halves", vulkan="f16vec2", opencl="half2", cuda="__half2")
    advice = f"Compute two independent values at once, in {pair}."
    if found.form == "scalar":
        fact = f"{operations} each compute one value where they could compute two, and are {share}"
        return Words("Halves are computed one at a time", [fact], advice)
    if program.api == "opencl" and program.dialect == "sass":
        advice = "Compute two values at once with fma.rn.f16x2 and its like, in inline PTX."
    fact = f"{operations}, converted to float and back, {_take(found.operations, found, program)}"
    return Words("Halves are computed as floats", [fact], advice)


def _unfused_mad(found: UnfusedMad, program: ProgramResult) -> Words:
    remedy = _by_api(
        program,
        "Allow contraction",
        vulkan="Remove `precise` (NoContraction in SPIR-V)",
        opencl="Turn FP_CONTRACT on",
        cuda="Remove --fmad=false, __fmul_rn and __fadd_rn",
    )
    fact = (
        f"{counted(found.pairs, 'multiplication')} and their additions {_take(2, found, program)},"
        " where half as many mads would do"
    )
    return Words(
        "Multiplications and additions are not fused",
        [fact],
        f"{remedy}, or call fma(). A fused product is not rounded, so the last bits change.",
    )


def _matrix_units_unused(found: MatrixUnitsUnused, program: ProgramResult) -> Words:
    in_opencl = {"sass": "mma.sync in inline PTX", "amdgcn": "the __builtin_amdgcn_wmma or mfma functions"}
    way = _by_api(
        program,
        "the matrix instructions",
        vulkan="GL_KHR_cooperative_matrix",
        opencl=in_opencl.get(program.dialect, "cl_intel_subgroup_matrix_multiply_accumulate"),
        cuda="nvcuda::wmma or mma.sync",
    )
    advice = f"Multiply the tiles with {way}."
    if found.inputs == "f32":
        advice += " The units take narrower inputs than floats, which loses precision."
    if program.api == "vulkan":
        advice += " If the shader does so already, the driver emulates them."
    inputs = {"f16": "halves", "int8": "bytes", "f32": "floats"}[found.inputs]
    noun = "dot product" if found.inputs == "int8" else "plain mad"
    fact = (
        f"A matrix product of {inputs} is done in {counted(found.instructions, noun)},"
        f" {_share(found, program).replace('all', 'all instructions')}, and none on the matrix units"
    )
    return Words("The matrix units are not used", [fact], advice)


def _loop_overhead(found: LoopOverhead, program: ProgramResult) -> Words:
    loop = f"a loop of {counted(found.iterations, 'iteration')}" if found.iterations else "a loop"
    fact = (
        f"{found.counting:,} of the {found.loop_instructions:,} instructions in {loop} only count and branch"
    )
    if program.api == "vulkan" and not found.is_constant:
        # Vulkan's drivers ignore a request to unroll in part.
        advice = "Do 4 or 8 steps in each iteration, in an inner loop with a constant count."
    else:
        advice = (
            f"Unroll the loop{'' if found.is_constant else ' by 4 or 8'}, with {terms_of(program).unroll}."
        )
    return Words(
        "A short loop mostly counts and branches", [fact], f"{advice} Remove any hint that keeps it rolled."
    )


def _excess_moves(found: ExcessMoves) -> Words:
    title, noun, advice = {
        "copies": (
            "Copies between registers outweigh the work",
            "copy registers",
            "Keep each value in one variable. Unroll a loop that shifts a window by the window's length.",
        ),
        "conversions": (
            "Conversions outweigh the work",
            "convert numbers",
            "Keep the values in one type, and convert each only once, when it is loaded or stored.",
        ),
        "packing": (
            "Packing and unpacking outweigh the work",
            "pack and unpack values",
            "Compute on the packed words, as a dot product of bytes does, or reuse each unpacked value.",
        ),
    }[found.form]
    fact = (
        f"{counted(found.instructions, 'instruction')} mostly {noun}, for {found.arithmetic:,} that compute"
    )
    return Words(title, [fact], advice)
