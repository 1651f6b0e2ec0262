"""The evidence of findings on the instructions that a result takes."""

from isatool.results.evidence.common import Tagged


class AddressArithmetic(Tagged, kw_only=True, tag="address-arithmetic"):
    instructions: int
    loop_instructions: int
    """Instructions that only wait are left out."""
    messages: int


ArithmeticEvidence = AddressArithmetic
