"""The words of findings on the instructions that a result takes."""

from isatool.base.wording import counted
from isatool.report.prose.findings.words import Words
from isatool.results.evidence.arithmetic import AddressArithmetic, ArithmeticEvidence
from isatool.results.program import ProgramResult

EXPECTED = {
    "address-arithmetic": "Addresses are computed outside the loop, or folded into the messages.",
}


def words_for(found: ArithmeticEvidence, _program: ProgramResult) -> Words:
    match found:
        case AddressArithmetic():
            return _address_arithmetic(found)


def _address_arithmetic(found: AddressArithmetic) -> Words:
    fact = (
        f"{found.instructions:,} of the hot loop's {found.loop_instructions:,} instructions (waits aside)"
        f" only compute addresses, for {counted(found.messages, 'message')}"
    )
    return Words(
        "Much of the loop computes addresses",
        [fact],
        "Where an address moves by a fixed stride, keep it in a variable and add the stride, with the part "
        "that does not change worked out before the loop. Make any 64-bit index 32-bit.",
    )
