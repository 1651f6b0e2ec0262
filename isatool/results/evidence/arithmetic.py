"""The evidence of findings on the instructions that a result takes."""

from typing import Literal

from isatool.results.evidence.common import Tagged

FunctionName = Literal[
    "division", "square root", "sine or cosine", "exponential", "logarithm", "power", "tanh"
]
DivisionForm = Literal["instruction", "sequence", "constant", "64-bit"]
"""`constant` is a signed division by a constant that the compiler does in floats all the same."""
GuardForm = Literal["branch", "predicate", "clamp", "driver", "robust access"]
"""`driver` is the test that NVIDIA's Vulkan driver adds to each access of a storage buffer."""
HalfForm = Literal["scalar", "through floats", "narrow thread"]
MoveForm = Literal["copies", "conversions", "packing"]


class AddressArithmetic(Tagged, kw_only=True, tag="address-arithmetic"):
    instructions: int
    loop_instructions: int
    """Instructions that only wait are left out."""
    messages: int


class Overhead(Tagged, kw_only=True):
    """Where a finding has several forms, its evidence names the one that runs most."""

    instructions: int
    """Those of the listing that the finding is about, less any that never ran."""
    share: float
    """Their share of all that a launch runs, waits aside. With no launch it rests on assumed trip counts."""


class BoundsChecks(Overhead, kw_only=True, tag="bounds-checks"):
    form: GuardForm
    accesses: int
    serialised: int
    """The guarded loads that cannot start until an earlier one has arrived."""


class IntegerDivision(Overhead, kw_only=True, tag="integer-division"):
    form: DivisionForm
    divisions: int


class WideArithmetic(Overhead, kw_only=True, tag="wide-arithmetic"):
    form: Literal["doubles", "integers", "indices"]
    conversions: int = 0
    """Between floats and doubles."""


class PreciseMath(Overhead, kw_only=True, tag="precise-math"):
    functions: list[FunctionName]
    """The costliest first."""
    evaluations: int


class UnpackedHalf(Overhead, kw_only=True, tag="unpacked-half"):
    form: HalfForm
    operations: int


class UnfusedMad(Overhead, kw_only=True, tag="unfused-mad"):
    pairs: int


class MatrixUnitsUnused(Overhead, kw_only=True, tag="matrix-units-unused"):
    inputs: Literal["f16", "int8", "f32"]


class LoopOverhead(Overhead, kw_only=True, tag="loop-overhead"):
    loop_instructions: int
    """Of the loop that loses most, like the rest. Waits are left out."""
    counting: int
    iterations: int | None
    """The mean for each entry, where it is emulated or proven."""
    is_constant: bool


class ExcessMoves(Overhead, kw_only=True, tag="excess-moves"):
    form: MoveForm
    arithmetic: int
    """The instructions beside them that do the work."""


ArithmeticEvidence = (
    AddressArithmetic
    | BoundsChecks
    | IntegerDivision
    | WideArithmetic
    | PreciseMath
    | UnpackedHalf
    | UnfusedMad
    | MatrixUnitsUnused
    | LoopOverhead
    | ExcessMoves
)
