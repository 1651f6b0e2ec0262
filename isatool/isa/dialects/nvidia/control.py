"""The scheduling marks that the compiler puts in bits 105 to 121 of each instruction.

NVIDIA does not document them. The layout is the one that Mesa's NAK encodes, and has not changed from
sm_70 to sm_120. A scoreboard counts the results that are due on it, so a wait is for all of them.
"""

from functools import lru_cache

from isatool.isa.model import Sync

_SCOREBOARDS = range(6)
_NONE = 7


def read_control(high_word: str) -> tuple[Sync, int, str]:
    """Decodes the encoding's second word, given in hex. Also returns the stall, and all as text."""
    return _decode(high_word[:6])


@lru_cache(maxsize=1 << 13)
def _decode(digits: str) -> tuple[Sync, int, str]:
    bits = int(digits, 16) >> 1
    stall, written, read = bits & 15, bits >> 5 & 7, bits >> 8 & 7
    waits = tuple(each for each in _SCOREBOARDS if bits >> 11 + each & 1)
    sets = {name: each for name, each in (("rd", read), ("wr", written)) if each != _NONE}
    marks = [*(f" &req={each}" for each in waits), *(f" &{name}={each}" for name, each in sets.items())]
    # The next instruction can never issue sooner than a cycle later.
    text = "".join(marks) + (f" ?stall={stall}" if stall > 1 else "")
    return (
        Sync(sets=sets.get("wr"), sets_on_read=sets.get("rd"), waits_for_results=waits),
        max(stall, 1),
        text,
    )
